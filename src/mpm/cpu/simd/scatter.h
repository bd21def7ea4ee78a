/* P2G. A cell's particles are summed in registers, a plane of their stencil at a time. Each row of
 * cells then adds its sums to the worker's, which are folded on to the tile once a block is done.
 * None of that order depends on how many cells a strip has. */
#ifndef PBMPM_MPM_CPU_SIMD_SCATTER_H
#define PBMPM_MPM_CPU_SIMD_SCATTER_H

#include "math/bspline.h"
#include "mpm/cpu/kernels.h"
#include "mpm/cpu/simd/packet.h"

/* A packet's motion between stages. A middle pass keeps it here, and leaves memory alone. */
typedef struct {
    real d[3];    /* at the particle after G2P, and at its cell's node for P2G */
    real A[3][3]; /* D after G2P, and what P2G transfers after the constraint */
    real outflow; /* after G2P: what colliders add to a liquid's tr D */
    real push;    /* after the constraint: a liquid's pressure in A */
} Affine;

typedef struct {
    Affine motion;
    real across[3][3], up[3]; /* the weights by y and x, and those by z times the mass */
} Transfer;

FORMULA void weigh(const real offset[3], real mass, Transfer *transfer) {
    real along[3][3];
    FOR_AXES(a)
        quadratic_weights(offset[a], along[a]);
    FOR_AXES(j) {
        transfer->up[j] = mass * along[2][j];
        FOR_AXES(i)
            transfer->across[j][i] = along[1][j] * along[0][i];
    }
}

/* A strip's sums on the nodes of its stencils that have the same z. */
typedef struct {
    real sums[3][3]; /* [y][x] */
} Plane;

typedef float StripRow __attribute__((vector_size(4 * STRIP_X)));

FORMULA void add_row(float *to, StripRow lanes) {
    StripRow total;
    memcpy(&total, to, sizeof total);
    total += lanes;
    memcpy(to, &total, sizeof total);
}

FORMULA StripRow row_of(real lanes, int row) {
    union {
        real whole;
        StripRow rows[STRIP_Y];
    } strip = {lanes};
    return strip.rows[row];
}

/* Where a batch's sums go. Those of a strip too deep for one batch wait for the next. */
typedef struct {
    float *rows; /* the first that the strip adds to */
    Plane (*waiting)[3];
    bool starts_strip, ends_strip;
} Target;

FORMULA Target target_of(Worker *worker, int channel, const Batch *batch) {
    int x = cell_step(batch->cell, 0), y = cell_step(batch->cell, 1), z = cell_step(batch->cell, 2);
    return (Target){&worker->row_sums[channel][0][z][y][x],
                    (Plane(*)[3])worker->strip_sums + channel, batch->starts_strip,
                    batch->ends_strip};
}

/* Plane k of the n-th channel from the target's. */
FORMULA void plane_begin(Plane *plane, const Target *to, int n, int k) {
    FOR_AXES(j)
        FOR_AXES(i)
            plane->sums[j][i] = splat(0);
    if (__builtin_expect(to->starts_strip, 1)) return;
    FOR_AXES(j)
        real_copy(plane->sums[j], to->waiting[n][k].sums[j], 3);
}

FORMULA void plane_end(const Plane *plane, const Target *to, int n, int k) {
    if (__builtin_expect(!to->ends_strip, 0)) {
        FOR_AXES(j)
            real_copy(to->waiting[n][k].sums[j], plane->sums[j], 3);
        return;
    }
    FOR_AXES(i) {
        float *rows = to->rows + (ptrdiff_t)((3 * n + i) * TILE_SIDE + k) * TILE_SIDE * BLOCK_SIDE;
        UNROLLED
        for (int row = 0; row < STRIP_Y; row++)
            FOR_AXES(j)
                add_row(rows + (ptrdiff_t)(row + j) * BLOCK_SIDE, row_of(plane->sums[j][i], row));
    }
}

/* Memory keeps up best when it is asked for a little at a time. So P2G may take a list of pieces to
 * fetch, and uses up two for each packet and channel. */
enum { PIECES_A_CHANNEL = 2, PIECE_BYTES = 2 * sizeof(real) };

FORMULA void fetch_piece(const char *const **pieces, int plane) {
    if (*pieces && plane != 1) fetch(*(*pieces)++, 0, PIECE_BYTES, FAR);
}

FORMULA void add_amount(Plane *plane, const Transfer *transfer, real amount) {
    FOR_AXES(j)
        FOR_AXES(i)
            plane->sums[j][i] = mul_add(transfer->across[j][i], amount, plane->sums[j][i]);
}

/* sums += w m amount, with an amount for each packet, or 1 if there are none */
FORMULA void scatter_amounts(Worker *worker, int channel, const Batch *batch,
                             const Transfer *transfers, const real *amounts,
                             const char *const *pieces) {
    Target to = target_of(worker, channel, batch);
    FOR_AXES(k) {
        Plane plane;
        plane_begin(&plane, &to, 0, k);
        for (int n = 0; n < batch->count; n++) {
            real share = amounts ? transfers[n].up[k] * amounts[n] : transfers[n].up[k];
            add_amount(&plane, &transfers[n], share);
            fetch_piece(&pieces, k);
        }
        plane_end(&plane, &to, 0, k);
    }
}

STAGE void scatter_scalar(Worker *worker, int channel, const Batch *batch,
                          const Transfer *transfers, const real *amounts) {
    scatter_amounts(worker, channel, batch, transfers, amounts, NULL);
}

/* A linear function, from its value on the middle node to that on node 0, 1 or 2. */
FORMULA real step_to(int node, real middle, real slope) {
    return node == 0 ? middle - slope : node == 1 ? middle : middle + slope;
}

FORMULA void add_momentum(Plane *plane, const Transfer *transfer, int a, int k) {
    const real *A = transfer->motion.A[a];
    real mass = transfer->up[k], d = transfer->motion.d[a];
    real middle = mass * step_to(k, d, A[2]), along_x = mass * A[0], along_y = mass * A[1];
    FOR_AXES(j) {
        real line = step_to(j, middle, along_y);
        FOR_AXES(i)
            plane->sums[j][i] =
                mul_add(transfer->across[j][i], step_to(i, line, along_x), plane->sums[j][i]);
    }
}

/* sums += w m (d + A r), on three channels */
FORMULA void scatter_momentum(Worker *worker, const Batch *batch, const Transfer *transfers,
                              const char *const *pieces) {
    Target to = target_of(worker, SUM_MOMENTUM, batch);
    const Transfer *end = transfers + batch->count;
    FOR_AXES(a)
        FOR_AXES(k) {
            Plane plane;
            plane_begin(&plane, &to, a, k);
            const Transfer *transfer = transfers;
            do {
                add_momentum(&plane, transfer, a, k);
                fetch_piece(&pieces, k);
            } while (++transfer < end);
            plane_end(&plane, &to, a, k);
        }
}

/* The lines of nodes along x that a block's particles touch. */
typedef struct {
    int first_y, last_y, first_z, last_z;
} Footprint;

FORMULA Footprint footprint_of(const Block *block) {
    unsigned ys = 0, zs = 0;
    for (int strip = 0; strip < STRIPS; strip++) {
        unsigned occupied = block->strip_start[strip + 1] > block->strip_start[strip];
        ys |= occupied * ((1U << STRIP_Y) - 1) << cell_step(strip * LANES, 1);
        zs |= occupied << cell_step(strip * LANES, 2);
    }
    return (Footprint){__builtin_ctz(ys), 33 - __builtin_clz(ys), __builtin_ctz(zs),
                       33 - __builtin_clz(zs)};
}

/* tile = the row sums of a channel, which it leaves zero.
 * The step along x is the outer loop, so that no load overlaps a store that is still under way. */
static void fold_channel(Worker *worker, int channel, Footprint touched, float *tile) {
    memset(tile, 0, TILE_FLOATS * sizeof *tile);
    for (ptrdiff_t i = 0; i < 3; i++)
        for (ptrdiff_t z = touched.first_z; z <= touched.last_z; z++)
            for (ptrdiff_t y = touched.first_y; y <= touched.last_y; y++)
                for (ptrdiff_t x = 0; x < BLOCK_SIDE; x += STRIP_X) {
                    StripRow *sums = (StripRow *)&worker->row_sums[channel][i][z][y][x];
                    add_row(&tile[z * TILE_PLANE + y * TILE_SIDE + x + i], *sums);
                    *sums = (StripRow){0};
                }
}

#endif
