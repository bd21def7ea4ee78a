/* The stages that sort the solid particles into cells and groups, and give each body its nodes.
 * They are in the order in which they run. */
#ifndef PBMPM_MPM_SOLIDS_SORTING_STAGES_H
#define PBMPM_MPM_SOLIDS_SORTING_STAGES_H

#include "mpm/long_step/site.h"
#include "mpm/solids/packets.h"

/* ---- Cells ---- */

FORMULA int side_of_thin_wall(const LiquidGrid *grid, Place place, const ParticleView *view) {
    if (!row_has(grid, place, ROW_THIN) ||
        CONTACT_BITS(place, sees[SIDE_FRONT]) == CONTACT_BITS(place, sees[SIDE_BEHIND]))
        return SIDE_FRONT;
    float offset[3], normal[3];
    FOR_AXES(a) {
        offset[a] = view_float(view, ELEMENT_OF(offset) + a);
        normal[a] = CONTACT(place, normal[a]);
    }
    return lies_behind(CONTACT(place, distance), normal, offset);
}

/* For each particle: puts it on its site's list. */
FORMULA void enlist_solids(const LiquidGrid *grid, int index) {
    enum { AHEAD = 16 }; /* the atomic exchange would otherwise wait for each particle in turn */
    SolidHandle *handle = &grid->solids.handles[index];
    if (index + AHEAD < grid->solids.listed) {
        ParticleView coming = view_of_handle(grid, handle + AHEAD);
        fetch_ahead(view_element(&coming, ELEMENT_OF(id)), 1);
        fetch_ahead(view_element(&coming, ELEMENT_OF(body)), 1);
    }
    if (handle->part_count > 0) return;
    ParticleView view = view_of_handle(grid, handle);
    handle->id = view_integer(&view, ELEMENT_OF(id));
    handle->key = 2 * view_integer(&view, ELEMENT_OF(body)) +
                  (uint32_t)side_of_thin_wall(grid, place_of_site(handle->site), &view);
    handle->next = exchange_atomically(&grid->solids.sites[handle->site].first_cell, index + 1) - 1;
}

FORMULA bool comes_first(const SolidHandle *one, const SolidHandle *other) {
    if (one->key != other->key) return one->key < other->key;
    return one->id != other->id ? one->id < other->id : one->first_part < other->first_part;
}

FORMULA int32_t merge_lists(SolidHandle *handles, int32_t one, int32_t other) {
    int32_t first = NO_INDEX, *end = &first;
    while (one != NO_INDEX && other != NO_INDEX) {
        int32_t *taken = comes_first(&handles[one], &handles[other]) ? &one : &other;
        *end = *taken;
        end = &handles[*taken].next;
        *taken = *end;
    }
    *end = one != NO_INDEX ? one : other;
    return first;
}

/* Reverses the start of a list for as long as that puts it in order, and returns it. A list is
 * often one such run, since its particles were pushed on in order. */
FORMULA int32_t take_run(SolidHandle *handles, int32_t *list) {
    int32_t run = NO_INDEX;
    while (*list != NO_INDEX && (run == NO_INDEX || comes_first(&handles[*list], &handles[run]))) {
        int32_t taken = *list;
        *list = handles[taken].next;
        handles[taken].next = run;
        run = taken;
    }
    return run;
}

/* A merge sort. The k-th of the waiting lists is 2^k runs, or none. */
FORMULA int32_t sorted_list(SolidHandle *handles, int32_t list) {
    int32_t waiting[32], sorted = NO_INDEX;
    int count = 0;
    while (list != NO_INDEX) {
        int32_t run = take_run(handles, &list);
        int k = 0;
        for (; k < count && waiting[k] != NO_INDEX; k++) {
            run = merge_lists(handles, waiting[k], run);
            waiting[k] = NO_INDEX;
        }
        waiting[k] = run;
        count += k == count;
    }
    for (int k = 0; k < count; k++)
        sorted = merge_lists(handles, waiting[k], sorted);
    return sorted;
}

/* For each site: cuts its list into cells. */
FORMULA void find_solid_cells(const LiquidGrid *grid, Place place) {
    SolidHandle *handles = grid->solids.handles;
    SolidSite *site = &grid->solids.sites[site_of_place(place)];
    if (site->first_cell == 0) return;
    site->first_cell = sorted_list(handles, site->first_cell - 1) + 1;
    for (int32_t first = site->first_cell - 1; first != NO_INDEX;
         first = handles[first].next_cell) {
        SolidHandle *cell = &handles[first], *last = cell;
        for (cell->population = 1; last->next != NO_INDEX && handles[last->next].key == cell->key;
             cell->population++)
            last = &handles[last->next];
        cell->next_cell = last->next;
        last->next = NO_INDEX;
    }
}

/* ---- Nodes ---- */

/* The key of a cell's node in some direction. Where a thin wall hides that site, the cells on each
 * side have a copy of their own, which the way that they face tells apart. */
FORMULA uint32_t node_key(const LiquidGrid *grid, const SolidHandle *cell, int direction) {
    Place place = place_of_site(cell->site);
    uint32_t key = 4 * (cell->key / 2), side = cell->key % 2;
    if (!grid->half_offset || !row_has(grid, place, ROW_THIN) ||
        has_bit(CONTACT_BITS(place, sees[side]), direction))
        return key;
    float facing = CONTACT(place, normal[0]) + 2.1F * CONTACT(place, normal[1]) +
                   4.3F * CONTACT(place, normal[2]);
    return key + 1 + ((facing > 0) == (side == SIDE_FRONT));
}

/* The first cell at each site that has a node in a row: by line, and along x from one before the
 * row. */
typedef struct {
    int32_t cells[9][ROW_NODES + 2];
    uint32_t lines[9]; /* a bit for each that is not NO_INDEX */
} RowWindow;

/* The lines are in the order of the directions from them to the row. Returns whether there are any.
 */
FORMULA bool look_around_row(const LiquidGrid *grid, int32_t row, RowWindow *window) {
    uint32_t any = 0;
    for (int line = 0; line < 9; line++) {
        const int32_t *rows = &grid->links[row].neighbours[3 * (8 - line)];
        const SolidSite *sites = grid->solids.sites;
        window->lines[line] = 0;
        UNROLLED
        for (int n = 0; n < ROW_NODES + 2; n++) {
            int32_t first = sites[rows[(n + ROW_NODES - 1) / ROW_NODES] * ROW_NODES +
                                  (n + ROW_NODES - 1) % ROW_NODES]
                                .first_cell;
            window->cells[line][n] = first - 1;
            window->lines[line] |= (uint32_t)(first > 0) << n;
        }
        any |= window->lines[line];
    }
    return any;
}

/* A bit for each site around a node that has cells. Along x they are in the opposite order to the
 * directions from those to the node. */
FORMULA uint32_t sites_around(const RowWindow *window, int lane) {
    uint32_t sites = 0;
    UNROLLED
    for (int line = 0; line < 9; line++)
        sites |= (window->lines[line] >> lane & 7) << 3 * line;
    return sites;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name variables
#define FOR_CELLS_AROUND(cell, direction, window, lane)                                   \
    for (uint32_t left_ = sites_around(window, lane); left_; left_ &= left_ - 1)          \
        for (int32_t bit_ = lowest_set_bit(left_), direction = bit_ + 2 - 2 * (bit_ % 3), \
                     cell = (window)->cells[bit_ / 3][(lane) + bit_ % 3];                 \
             cell != NO_INDEX; cell = grid->solids.handles[cell].next_cell)
// NOLINTEND(bugprone-macro-parentheses)

/* Of a node that no cell has. It is like a hidden copy, and so keeps to itself. */
#define SPARE_KEY UINT32_MAX

/* Whether some site may have several cells, and so several nodes. */
FORMULA bool has_layers(const LiquidGrid *grid) {
    return grid->model->solid_body_count > 1 || grid->half_offset;
}

/* Counts a lane's cells and sources, and returns its nodes. Past the keys that it can remember it
 * counts some twice, which only leaves spare nodes. */
FORMULA int32_t count_layers(const LiquidGrid *grid, const RowWindow *window, int lane,
                             RowCounts *counts) {
    enum { REMEMBERED = 16 };
    uint32_t keys[REMEMBERED];
    int32_t nodes = 0;
    FOR_CELLS_AROUND(cell, direction, window, lane) {
        uint32_t key = node_key(grid, &grid->solids.handles[cell], direction);
        bool is_new = true;
        for (int n = 0; n < nodes && n < REMEMBERED; n++)
            is_new &= keys[n] != key;
        if (is_new && nodes < REMEMBERED) keys[nodes] = key;
        nodes += is_new;
        counts->sources++;
        counts->cells += direction == HERE;
    }
    return nodes;
}

/* For each row. A source is a cell's share of a node. */
FORMULA void count_solid_nodes(const LiquidGrid *grid, int row) {
    RowCounts counts = {0, 0, 0};
    RowWindow window;
    bool is_reached = row > 0 && look_around_row(grid, row, &window);
    for (int lane = 0; is_reached && lane < ROW_NODES; lane++) {
        SolidSite *site = &grid->solids.sites[row * ROW_NODES + lane];
        if (has_layers(grid)) {
            site->node_count = count_layers(grid, &window, lane, &counts);
        } else {
            uint32_t sites = sites_around(&window, lane);
            site->node_count = sites != 0;
            counts.sources += count_bits(sites);
            counts.cells += site->first_cell > 0;
        }
        counts.nodes += site->node_count;
    }
    grid->solids.rows[row] = counts;
}

/* ---- Groups ---- */

/* From further off than this, no particle of a cell reaches a fixed surface within a step. */
#define CONTACT_RANGE 2.6F

FORMULA bool wall_is_touched(const LiquidGrid *grid, int face) {
    return grid->closed[face] && !grid->planar[face / 2];
}

FORMULA bool colliders_are_near(const LiquidGrid *grid, Place place) {
    const Brick *brick = &grid->bricks[grid->links[place.row].brick];
    return CONTACT(place, clearance) < (brick->near_body ? (float)NEARBY_REACH : CONTACT_RANGE);
}

FORMULA int32_t surfaces_near(const LiquidGrid *grid, int32_t site) {
    Place place = place_of_site(site);
    size_t count = (size_t)grid->solids.sites[site].node_count - 1;
    for (int face = 0; face < FACE_COUNT; face++)
        count += wall_is_touched(grid, face) && (float)site_depth(grid, site, face) < CONTACT_RANGE;
    if (colliders_are_near(grid, place))
        count += grid->bricks[grid->links[place.row].brick].nearby.colliders.count;
    return count < (size_t)PARTICLE_CONTACTS ? (int32_t)count : (int32_t)PARTICLE_CONTACTS;
}

/* For each row, once it knows its first indices. */
FORMULA void list_solid_cells(const LiquidGrid *grid, int row) {
    const SolidGrid *solids = &grid->solids;
    RowCounts next = solids->rows[row];
    for (int32_t site = row * ROW_NODES; row > 0 && site < (row + 1) * ROW_NODES; site++) {
        solids->sites[site].first_node = next.nodes;
        next.nodes += solids->sites[site].node_count;
        for (int32_t cell = solids->sites[site].first_cell - 1; cell != NO_INDEX;
             cell = solids->handles[cell].next_cell) {
            solids->handles[cell].surfaces = surfaces_near(grid, site);
            solids->cells[next.cells++] = cell;
        }
    }
}

enum { POPULATION_CLASSES = 24, CELL_CLASSES = 2 * POPULATION_CLASSES };

/* Cells that are alike leave few lanes idle. Those near a surface come after the rest, and are in
 * rising order, so that the two kinds meet at their sparsest. */
FORMULA int class_of_cell(const SolidHandle *cell) {
    int size = cell->population < 16 ? cell->population : 14 + cell->population / 8;
    if (size >= POPULATION_CLASSES) size = POPULATION_CLASSES - 1;
    return cell->surfaces > 0 ? POPULATION_CLASSES + size : POPULATION_CLASSES - 1 - size;
}

FORMULA void measure_group(const LiquidGrid *grid, CellGroup *group) {
    group->depth = group->surfaces = 0;
    for (int lane = 0; lane < GROUP_CELLS && group->cells[lane] != NO_INDEX; lane++) {
        const SolidHandle *cell = &grid->solids.handles[group->cells[lane]];
        if (cell->population > group->depth) group->depth = cell->population;
        if (cell->surfaces > group->surfaces) group->surfaces = cell->surfaces;
    }
}

/* For each chunk of consecutive cells: a counting sort by class, and then room for their packets.
 */
FORMULA void group_solid_cells(const LiquidGrid *grid, int chunk) {
    const SolidGrid *solids = &grid->solids;
    int32_t first = chunk * solids->chunk_cells, starts[CELL_CLASSES + 1] = {first}, packets = 0,
            contacts = 0;
    int32_t end = first + solids->chunk_cells < solids->cell_count ? first + solids->chunk_cells
                                                                   : solids->cell_count;
    for (int32_t n = first; n < end; n++)
        starts[class_of_cell(&solids->handles[solids->cells[n]]) + 1]++;
    for (int n = 0; n < CELL_CLASSES; n++)
        starts[n + 1] += starts[n];
    for (int32_t n = first; n < end; n++) {
        SolidHandle *cell = &solids->handles[solids->cells[n]];
        cell->slot = starts[class_of_cell(cell)]++;
        solids->groups[cell->slot / GROUP_CELLS].cells[cell->slot % GROUP_CELLS] = solids->cells[n];
    }
    for (; end % GROUP_CELLS; end++) {
        solids->groups[end / GROUP_CELLS].cells[end % GROUP_CELLS] = NO_INDEX;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            solids->groups[end / GROUP_CELLS].nodes[direction][end % GROUP_CELLS] = 0;
    }
    CellGroup *groups = solids->groups + first / GROUP_CELLS,
              *last = solids->groups + end / GROUP_CELLS;
    for (CellGroup *group = groups; group < last; group++) {
        measure_group(grid, group);
        group->first_packet = packets;
        group->first_contact = contacts;
        packets += group->depth;
        contacts += group->depth * group->surfaces;
    }
    packets = add_atomically(&solids->counts->packets, packets);
    contacts = add_atomically(&solids->counts->contact_packets, contacts);
    for (CellGroup *group = groups; group < last; group++) {
        group->first_packet += packets;
        group->first_contact += contacts;
    }
}

/* Gives a site's nodes their keys, in rising order, and room for their sources. */
FORMULA void key_layers(const LiquidGrid *grid, const RowWindow *window, int lane,
                        SolidSite *site) {
    SolidNode *nodes = grid->solids.nodes + site->first_node;
    int32_t count = 0;
    FOR_CELLS_AROUND(cell, direction, window, lane) {
        uint32_t key = node_key(grid, &grid->solids.handles[cell], direction);
        int32_t n = 0;
        while (n < count && nodes[n].key < key)
            n++;
        if (n == count || nodes[n].key > key) {
            for (int32_t moved = count++; moved > n; moved--)
                nodes[moved] = nodes[moved - 1];
            nodes[n].key = key;
            nodes[n].source_count = 0;
        }
        nodes[n].source_count++;
    }
    site->node_count = count;
    for (int32_t n = 1; n < count; n++)
        nodes[n].first_source = nodes[n - 1].first_source + nodes[n - 1].source_count;
    for (int32_t n = 0; n < count; n++)
        nodes[n].source_count = 0;
}

FORMULA void link_source(const SolidGrid *solids, int32_t node, int32_t source, int32_t slot,
                         int direction) {
    uint32_t group = (uint32_t)slot / GROUP_CELLS, lane = (uint32_t)slot % GROUP_CELLS;
    solids->groups[group].nodes[direction][lane] = node;
    solids->sources[source] = (int32_t)((group * DIRECTIONS + direction) * GROUP_CELLS + lane);
}

FORMULA SolidNode node_with_sources(int32_t site, uint32_t key, int32_t first, int32_t count) {
    const SolidNode node = {first, count, NO_INDEX, 0, 0, site, key, 0};
    return node;
}

FORMULA void link_layers(const LiquidGrid *grid, int row, const RowWindow *window) {
    const SolidGrid *solids = &grid->solids;
    int32_t next_source = solids->rows[row].sources;
    for (int32_t lane = 0, at = row * ROW_NODES; lane < ROW_NODES; lane++, at++) {
        SolidSite *site = &solids->sites[at];
        for (int32_t n = 0; n < site->node_count; n++)
            solids->nodes[site->first_node + n] = node_with_sources(at, SPARE_KEY, next_source, 0);
        key_layers(grid, window, lane, site);
        FOR_CELLS_AROUND(cell, direction, window, lane) {
            int32_t index = node_at(grid, at, node_key(grid, &solids->handles[cell], direction));
            SolidNode *node = &solids->nodes[index];
            link_source(solids, index, node->first_source + node->source_count++,
                        solids->handles[cell].slot, direction);
            next_source++;
        }
    }
}

/* The same where a site has at most one cell, and one node. */
FORMULA void link_one_layer(const LiquidGrid *grid, int row, RowWindow *window) {
    const SolidGrid *solids = &grid->solids;
    for (int line = 0; line < 9; line++)
        FOR_SET_BITS(n, window->lines[line])
            window->cells[line][n] = solids->handles[window->cells[line][n]].slot;
    int32_t source = solids->rows[row].sources, node = solids->rows[row].nodes;
    for (int lane = 0; lane < ROW_NODES; lane++) {
        int32_t first = source;
        FOR_SET_BITS(bit, sites_around(window, lane)) {
            int line = (int)((unsigned)bit / 3), step = bit - 3 * line;
            link_source(solids, node, source++, window->cells[line][lane + step],
                        3 * line + 2 - step);
        }
        if (source > first)
            solids->nodes[node++] =
                node_with_sources(row * ROW_NODES + lane, 0, first, source - first);
    }
}

/* For each row: links its nodes and their cells to each other. */
FORMULA void make_solid_nodes(const LiquidGrid *grid, int row) {
    RowWindow window;
    if (row == 0 || !look_around_row(grid, row, &window)) return;
    if (has_layers(grid))
        link_layers(grid, row, &window);
    else
        link_one_layer(grid, row, &window);
}

#endif
