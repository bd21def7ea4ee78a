#include "mpm/cuda/mirror.h"

#include "base/array.h"
#include "geometry/search/box_tree.h"
#include "geometry/shape_data.h"
#include "geometry/shape_pack.h"

/* Turns a pack that has been measured into one to fill. */
static bool open_pack(Gpu *gpu, Pack *pack, char **memory, size_t *size) {
    if (!gpu_reserve(gpu, memory, size, pack->size)) return false;
    *pack = (Pack){.bytes = calloc(pack->size, 1), .destination = *memory};
    gpu_expect_memory(gpu, pack->bytes != NULL);
    return pack->bytes;
}

static void send_pack(Gpu *gpu, Pack *pack) {
    gpu_copy(gpu, pack->destination, pack->bytes, pack->size);
    free(pack->bytes);
}

static MirroredShape copy_shape(Gpu *gpu, const ShapeData *data) {
    MirroredShape shape = {.data = data};
    Pack pack = {0};
    if (data->parts) gpu_reserve_stacks(gpu, COMPOSITE_STACK_BYTES);
    shape_data_pack(data, &pack);
    if (!open_pack(gpu, &pack, &shape.memory, &(size_t){0})) return shape;
    shape.copy = shape_data_pack(data, &pack);
    send_pack(gpu, &pack);
    return shape;
}

Shape mirror_shape(Mirror *mirror, Gpu *gpu, Shape shape) {
    if (!shape.data) return shape;
    size_t at;
    FIND_FIRST(at, mirror->shape_count,
               (uintptr_t)mirror->shapes[at].data >= (uintptr_t)shape.data);
    if (at == mirror->shape_count || mirror->shapes[at].data != shape.data) {
        if (!gpu_expect_memory(
                gpu, ARRAY_MAKE_ROOM(mirror->shapes, mirror->shape_count, mirror->shape_capacity)))
            return shape;
        MirroredShape *place = &mirror->shapes[at];
        memmove(place + 1, place, (mirror->shape_count++ - at) * sizeof *place);
        *place = copy_shape(gpu, shape.data);
    }
    shape.data = mirror->shapes[at].copy;
    return shape;
}

/* Of a shape that is at `offset` in the pack. */
static void point_shape(Mirror *mirror, Gpu *gpu, Pack *pack, size_t offset, const Shape *shape) {
    pack_point(pack, offset + offsetof(Shape, data), mirror_shape(mirror, gpu, *shape).data);
}

/* Points `field` of the model at a copy of them. The domain's bodies are at `bodies` in the pack.
 */
static void pack_colliders(Mirror *mirror, Gpu *gpu, Pack *pack, size_t field, const Domain *domain,
                           size_t bodies) {
    size_t at =
        pack_attach(pack, field, domain->colliders, domain->collider_count * sizeof(PosedCollider));
    for (size_t n = 0; n < domain->collider_count; n++, at += sizeof(PosedCollider)) {
        const Body *body = domain->colliders[n].traits.body;
        point_shape(mirror, gpu, pack, at + offsetof(PosedCollider, shape),
                    &domain->colliders[n].shape);
        if (body)
            pack_point(pack, at + offsetof(PosedCollider, traits.body),
                       pack_address(pack, bodies + (size_t)(body - domain->bodies) * sizeof(Body)));
    }
}

static void pack_model(Mirror *mirror, Gpu *gpu, const Model *model, Pack *pack) {
    const Domain *domain = &model->domain;
    pack_add(pack, model, sizeof *model);
    pack_attach(pack, offsetof(Model, gauge_of_boundary), model->gauge_of_boundary,
                model->boundary_count * sizeof(int));
    size_t bodies = pack_attach(pack, offsetof(Model, domain.bodies), domain->bodies,
                                domain->body_count * sizeof(Body));

    pack_colliders(mirror, gpu, pack, offsetof(Model, domain.colliders), domain, bodies);
    if (domain->rounded.colliders) {
        Domain rounded = domain_as_rounded(domain);
        pack_colliders(mirror, gpu, pack, offsetof(Model, domain.rounded.colliders), &rounded,
                       bodies);
        pack_attach(pack, offsetof(Model, domain.rounded.changed), domain->rounded.changed,
                    domain->rounded.count * sizeof(bool));
    }

    size_t at = pack_attach(pack, offsetof(Model, domain.drains), domain->drains,
                            domain->drain_count * sizeof(DrainZone));
    for (size_t n = 0; n < domain->drain_count; n++, at += sizeof(DrainZone))
        point_shape(mirror, gpu, pack, at + offsetof(DrainZone, shape), &domain->drains[n].shape);

    at = pack_attach(pack, offsetof(Model, domain.nozzles), domain->nozzles,
                     domain->nozzle_count * sizeof(Nozzle));
    for (size_t n = 0; n < domain->nozzle_count; n++, at += sizeof(Nozzle))
        point_shape(mirror, gpu, pack, at + offsetof(Nozzle, shape), &domain->nozzles[n].shape);
}

/* Surveys keep pointers to the edits, so these have memory of their own, which never moves.
 */
static void pack_edits(Mirror *mirror, Gpu *gpu, const Model *model, Pack *pack) {
    size_t at = pack_add(pack, model->edits, model->edit_count * sizeof(Shape));
    for (size_t n = 0; n < model->edit_count; n++, at += sizeof(Shape))
        point_shape(mirror, gpu, pack, at, &model->edits[n]);
    at = pack_add(pack, model->edit_tree, box_tree_bytes(model->edit_count));
    mirror->edit_tree = pack_address(pack, at);
}

const Model *mirror_model(Mirror *mirror, Gpu *gpu, const Model *model) {
    Pack pack = {0};
    if (model->edit_count > 0 && !mirror->edits) {
        pack_edits(mirror, gpu, model, &pack);
        if (!open_pack(gpu, &pack, &mirror->edits, &(size_t){0})) return NULL;
        pack_edits(mirror, gpu, model, &pack);
        send_pack(gpu, &pack);
        pack = (Pack){0};
    }
    pack_model(mirror, gpu, model, &pack);
    if (!open_pack(gpu, &pack, &mirror->memory, &mirror->size)) return NULL;
    pack_model(mirror, gpu, model, &pack);
    pack_point(&pack, offsetof(Model, domain.edits.shapes), mirror->edits);
    pack_point(&pack, offsetof(Model, domain.edits.tree), mirror->edit_tree);
    send_pack(gpu, &pack);
    return (const Model *)mirror->memory;
}

void mirror_release(Mirror *mirror, Gpu *gpu) {
    for (size_t n = 0; n < mirror->shape_count; n++)
        gpu_allocate(gpu, &mirror->shapes[n].memory, 0);
    gpu_allocate(gpu, &mirror->edits, 0);
    gpu_allocate(gpu, &mirror->memory, 0);
    free(mirror->shapes);
}
