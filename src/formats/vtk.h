/* What every VTKHDF unstructured grid has. */
#ifndef PBMPM_FORMATS_VTK_H
#define PBMPM_FORMATS_VTK_H

#include "base/text.h"
#include "formats/h5_memfile.h"

/* Makes the grid's group and goes into it. The list of its subgroups ends with NULL. */
void vtk_begin_grid(H5MemFile *memfile, const char *const *subgroups);

/* Each array has a number for each partition. */
void vtk_write_counts(H5MemFile *memfile, size_t partitions, const int64_t *points,
                      const int64_t *cells, const int64_t *corners);

/* Initialisers of an ArraySpec, for the arrays that make cells. */
// clang-format off
#define VTK_CONNECTIVITY {"Connectivity", "1", NUMBER_I32, {0}}
#define VTK_OFFSETS {"Offsets", "1", NUMBER_I32, {0}}
#define VTK_TYPES {"Types", "1", NUMBER_U8, {0}}
// clang-format on

/* An attribute of a frame's grid, with a line for each material. */
#define VTK_MATERIAL_NAMES "materials"

enum { CELL_DEFLATE_LEVEL = 1 };

/* Writes those three. Each triangle has 3 int32_t in `corners`. */
void vtk_write_triangles(H5MemFile *memfile, size_t count, const void *corners);

/* The JSON with which ParaView opens files as a time series. print_vtk_series() is a Printer. */
typedef struct {
    int64_t count;
    ShortString (*file)(const void *user, int64_t index, double *time);
    const void *user;
} VtkSeries;

void print_vtk_series(FILE *stream, const void *subject);

#define VTK_SERIES_START "{\"file-series-version\": \"1.0\", \"files\": ["
#define VTK_SERIES_END "\n]}\n"

#endif
