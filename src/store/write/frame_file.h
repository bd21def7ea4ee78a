/* A frame as a VTKHDF file.
 *
 * Frames of one size differ only in their numbers. So the file is laid out once, in memory, and the
 * solver captures each frame straight into it: no copy, and no call to HDF5. A frame of another
 * size is laid out again in the same pages. */
#ifndef PBMPM_STORE_WRITE_FRAME_FILE_H
#define PBMPM_STORE_WRITE_FRAME_FILE_H

#include "store/frame_datasets.h"
#include "store/write/vertex_cells.h"

/* Starts as zeros but for the members up to `datum`. */
typedef struct {
    const OutputSettings *settings;
    const Material *materials;
    size_t material_count;
    Datum datum; /* that the positions are captured from */
    size_t particles, ever_added;
    VertexCells cells;
    H5MemFile memfile;
    void *arrays[FRAME_ARRAY_COUNT]; /* within the memfile, or NULL for a field left out */
} FrameFile;

/* Roughly, and before any compression. */
double frame_file_bytes(const Scene *scene, size_t particles);

/* Readies the file for a frame, and gives the arrays to fill. If no particle has come or gone since
 * the last, those that never change are left out. These return 0 or an errno. */
int frame_file_prepare(FrameFile *frame, size_t particles, size_t ever_added, double time,
                       FrameArrays *arrays);
int frame_file_save(FrameFile *frame, Ledger *ledger, const char *path);

void frame_file_free(FrameFile *frame);

#endif
