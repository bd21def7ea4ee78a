#include "mpm/cpu/block.h"

#include <stdlib.h>

Block *block_create(const BlockLayout *layout, const int32_t position[3],
                    const int32_t first_node[3]) {
    Block *block = calloc(1, sizeof *block);
    if (!block || !slab_take(layout->tiles, &block->tile, 1)) {
        free(block);
        return NULL;
    }
    FOR_AXES(a) {
        block->position[a] = position[a];
        block->first_node[a] = first_node[a];
        block->around.box.min[a] = first_node[a] - 1;
        block->around.box.max[a] = first_node[a] + BLOCK_SIDE;
    }
    return block;
}

bool block_refresh(Block *block, const Model *model, CutNode *scratch) {
    Surroundings *around = &block->around;
    if (!surroundings_are_stale(around, &model->domain)) return true;
    if (!surroundings_update(around, &model->domain, model->interpolation, scratch)) return false;

    /* The parts only save time, so they may be missing. */
    free(block->parts);
    block->parts = around->clearance && !around->near_body ? calloc(1, sizeof *block->parts) : NULL;
    if (block->reactions || model->gauge_count == 0 || !around->open) return true;
    block->reactions = calloc((size_t)model->gauge_count, sizeof *block->reactions);
    return block->reactions != NULL;
}

void block_destroy(Block *block, const BlockLayout *layout) {
    if (!block) return;
    surroundings_release(&block->around);
    free(block->parts);
    free(block->reactions);
    free(block->touches.items);
    slab_give(layout->tiles, &block->tile, 1);
    slab_give(layout->pages, block->pages, block->page_count);
    free(block->pages);
    free(block->packets);
    free(block);
}

static int strip_count(const BlockLayout *layout) {
    return strip_of(layout, BLOCK_CELLS);
}

static size_t packets_in_page(const BlockLayout *layout) {
    return (size_t)strip_of(layout, PAGE_SLOTS);
}

static float *packet_in_pages(float *const *pages, const BlockLayout *layout, size_t n) {
    size_t each = packets_in_page(layout);
    return pages[n / each] + n % each * packet_floats(layout);
}

static bool resize(float ***list, size_t count) {
    float **resized = realloc(*list, count * sizeof *resized);
    if (resized) *list = resized;
    return resized != NULL;
}

static bool add_page(Block *block, const BlockLayout *layout) {
    size_t count = block->page_count, each = packets_in_page(layout);
    if (!resize(&block->pages, count + 1) || !resize(&block->packets, (count + 1) * each) ||
        !slab_take(layout->pages, &block->pages[count], 1))
        return false;
    for (size_t n = count * each; n < (count + 1) * each; n++)
        block->packets[n] = packet_in_pages(block->pages, layout, n);
    block->page_count++;
    return true;
}

bool block_make_room(Block *block, const BlockLayout *layout, size_t packets) {
    while (block->page_count * packets_in_page(layout) < packets)
        if (!add_page(block, layout)) return false;
    return true;
}

static bool deepen_strip(Block *block, const BlockLayout *layout, int strip) {
    uint32_t used = packets_in_use(block, layout), end = block->strip_start[strip + 1];
    if (!block_make_room(block, layout, used + 1)) return false;
    block->patience--;
    float **packets = block->packets, *packet = packets[used];
    memmove(&packets[end + 1], &packets[end], (used - end) * sizeof *packets);
    packets[end] = memset(packet, 0, packet_floats(layout) * sizeof *packet);
    for (int s = strip + 1, last = strip_count(layout); s <= last; s++)
        block->strip_start[s]++;
    return true;
}

static void shallow_strip(Block *block, const BlockLayout *layout, int strip) {
    uint32_t used = packets_in_use(block, layout), end = block->strip_start[strip + 1];
    float **packets = block->packets, *packet = packets[end - 1];
    memmove(&packets[end - 1], &packets[end], (used - end) * sizeof *packets);
    packets[used - 1] = packet;
    for (int s = strip + 1, last = strip_count(layout); s <= last; s++)
        block->strip_start[s]--;
}

static uint32_t strip_depth(const Block *block, int strip) {
    return block->strip_start[strip + 1] - block->strip_start[strip];
}

/* Bytes, not floats: some elements are integers. */
static void copy_elements(void *to, size_t to_stride, const void *from, size_t from_stride,
                          int count) {
#pragma GCC unroll 4
    for (size_t n = 0; n < (size_t)count; n++)
        memcpy((char *)to + 4 * n * to_stride, (const char *)from + 4 * n * from_stride, 4);
}

bool block_insert(Block *block, const BlockLayout *layout, const int32_t node[3],
                  const void *elements) {
    int cell = block_cell_at(block, node), strip = strip_of(layout, cell);
    uint32_t depth = block->population[cell];
    if (depth == strip_depth(block, strip) && !deepen_strip(block, layout, strip)) return false;
    copy_elements(block_slot(block, layout, cell, depth), (size_t)layout->lanes, elements, 1,
                  layout->elements);
    block->population[cell]++;
    block->particle_count++;
    return true;
}

void block_remove(Block *block, const BlockLayout *layout, int cell, uint32_t depth,
                  void *elements) {
    size_t lanes = (size_t)layout->lanes;
    float *slot = block_slot(block, layout, cell, depth);
    float *last = block_slot(block, layout, cell, --block->population[cell]);
    copy_elements(elements, 1, slot, lanes, layout->elements);
    if (slot != last) copy_elements(slot, lanes, last, lanes, layout->elements);
    /* The kernels still compute on an empty slot, so its weights must stay finite. */
    FOR_AXES(a)
        last[(ELEMENT_OF(offset) + a) * lanes] = 0;
    last[ELEMENT_OF(volume) * lanes] = 0;
    block->particle_count--;
}

void block_vacate(Block *block, const BlockLayout *layout, float *slot, void *elements) {
    copy_elements(elements, 1, slot, (size_t)layout->lanes, layout->elements);
    slot[ELEMENT_OF(volume) * (size_t)layout->lanes] = 0;
    block->is_unsorted = true;
}

static uint32_t deepest_cell(const Block *block, const BlockLayout *layout, int strip) {
    return block_deepest_cell(block, strip * layout->lanes, layout->lanes);
}

bool block_lay_out(Block *block, const BlockLayout *layout) {
    for (int strip = 0, strips = strip_count(layout); strip < strips; strip++)
        block->strip_start[strip + 1] =
            block->strip_start[strip] + deepest_cell(block, layout, strip);
    size_t each = packets_in_page(layout),
           pages = (packets_in_use(block, layout) + each - 1) / each;
    if (block->page_count > pages + 1) {
        slab_give(layout->pages, block->pages + pages, block->page_count - pages);
        block->page_count = (uint32_t)pages;
    }
    if (!block_make_room(block, layout, pages * each)) {
        memset(block->strip_start, 0, sizeof block->strip_start);
        memset(block->population, 0, sizeof block->population);
        return false;
    }
    for (size_t page = 0, n = 0; page < block->page_count; page++)
        for (size_t place = 0; place < each; place++)
            block->packets[n++] = block->pages[page] + place * packet_floats(layout);
    return true;
}

void block_trim(Block *block, const BlockLayout *layout) {
    for (int strip = 0, strips = strip_count(layout); strip < strips; strip++) {
        uint32_t deepest = deepest_cell(block, layout, strip);
        while (strip_depth(block, strip) > deepest)
            shallow_strip(block, layout, strip);
    }
}

void block_tidy(Block *block, const BlockLayout *layout) {
    size_t used = packets_in_use(block, layout), each = packets_in_page(layout);
    size_t needed = used / each + 1;
    if (block->patience >= 0 && block->page_count <= needed + 1) return;
    if (needed > block->page_count) needed = block->page_count;
    float **pages = malloc(needed * sizeof *pages);
    if (!pages || !slab_take(layout->pages, pages, needed)) {
        free(pages);
        return;
    }
    for (size_t n = 0; n < needed * each; n++) {
        float *packet = packet_in_pages(pages, layout, n);
        if (n < used) memcpy(packet, block->packets[n], packet_floats(layout) * sizeof *packet);
        block->packets[n] = packet;
    }
    slab_give(layout->pages, block->pages, block->page_count);
    free(block->pages);
    block->pages = pages;
    block->page_count = (uint32_t)needed;
    block->patience = (int64_t)(2 * (used + each));
}
