#include "geometry/shape_pack.h"

#include "geometry/sdf_octree.h"

static void pack_sdf(const Sdf *sdf, size_t pointer_offset, Pack *pack) {
    size_t roots = (size_t)sdf_root_count(sdf);
    size_t at = pack_attach(pack, pointer_offset, sdf, sizeof *sdf + roots * sizeof(Root)) +
                offsetof(Sdf, roots);
    for (const Root *root = sdf->roots; root < sdf->roots + roots; root++, at += sizeof *root) {
        pack_attach(pack, at + offsetof(Root, branches), root->branches,
                    root->branch_count * sizeof *root->branches);
        pack_attach(pack, at + offsetof(Root, samples), root->samples,
                    root->sample_count * sizeof *root->samples);
    }
}

ShapeData *shape_data_pack(const ShapeData *data, Pack *pack) {
    if (!data) return NULL;
    size_t offset = pack_add(pack, data, data->bytes);
    if (data->sdf) pack_sdf(data->sdf, offset + offsetof(ShapeData, sdf), pack);
    if (!data->parts) return pack_address(pack, offset);
    size_t parts = pack_attach(pack, offset + offsetof(ShapeData, parts), data->parts,
                               data->part_count * sizeof(Shape));
    for (size_t n = 0; n < data->part_count; n++)
        pack_point(pack, parts + n * sizeof(Shape) + offsetof(Shape, data),
                   shape_data_pack(data->parts[n].data, pack));
    return pack_address(pack, offset);
}
