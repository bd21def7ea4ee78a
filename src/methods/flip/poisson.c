#include <stdlib.h>

#include "methods/flip/multigrid.h"

/* A b this small in every cell is the rounding of a flow that needs no pressure. */
static const double NEGLIGIBLE = 1e-12;

/* The finest level has a layout of its own, which leaves out the air and the spray. This leads
 * from its cells to the same ones in the problem's grid. */
static ptrdiff_t offset_to(const RowSpanGrid *grid, const CellRow *row) {
    return row_spans_row(grid, row->y, row->z)->origin - row->origin;
}

/* ---- Preparing ---- */

typedef struct {
    const PoissonProblem *problem;
    const RowSpanGrid *finest;
} Import;

static void import_equations(const void *context, const CellRow *row) {
    const PoissonProblem *problem = ((const Import *)context)->problem;
    const RowSpanGrid *finest = ((const Import *)context)->finest;
    const CellRow *source = row_spans_row(problem->grid, row->y, row->z);
    FOR_VECTORS(c, row) {
        ptrdiff_t at = c - row->origin + source->origin;
        real liquid = real_load(problem->liquid + at), dirichlet = splat(0);
        FOR_AXES(a) {
            ptrdiff_t below = at + row_step(source, a, -1), above = at + row_step(source, a, 1);
            real low = liquid * real_load(problem->conductance[a] + at);
            real high = liquid * real_load(problem->conductance[a] + above);
            real liquid_below = real_load(problem->liquid + below);
            real_store(finest->channel[LINK + a] + c, low * liquid_below);
            dirichlet +=
                low * (1.0F - liquid_below) + high * (1.0F - real_load(problem->liquid + above));
        }
        real_store(finest->channel[DIRICHLET] + c, dirichlet);
    }
    row_wrap(finest, row, finest->channel[LINK]);
}

static CellSpan liquid_span(const float *liquid, const CellRow *row) {
    CellSpan span = row->span;
    while (span.begin < span.end && liquid[row->origin + span.begin] == 0)
        span.begin++;
    while (span.begin < span.end && liquid[row->origin + span.end - 1] == 0)
        span.end--;
    return span;
}

static NodeBox liquid_box(const PoissonProblem *problem) {
    const RowSpanGrid *grid = problem->grid;
    NodeBox box = NODE_BOX_EMPTY;
    for (const CellRow *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        CellSpan span = liquid_span(problem->liquid, row);
        if (span.begin == span.end) continue;
        node_box_include(&box, (int32_t[3]){span.begin, row->y, row->z});
        node_box_include(&box, (int32_t[3]){span.end - 1, row->y, row->z});
    }
    return box;
}

bool poisson_prepare(Poisson *poisson, const PoissonProblem *problem) {
    const RowSpanGrid *grid = problem->grid;
    RowSpanGrid *finest = poisson->levels;
    NodeBox cells = liquid_box(problem);
    poisson->level_count = 0;
    if (node_box_is_empty(&cells)) return true;

    finest->threads = grid->threads;
    if (!row_spans_begin(finest, &cells, grid->period)) return false;
    for (const CellRow *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        CellSpan span = liquid_span(problem->liquid, row);
        if (span.begin < span.end) row_spans_want(finest, row->y, row->z, span);
    }
    if (!row_spans_finish(finest, FINEST_CHANNELS) ||
        !row_spans_reserve(&poisson->row_sums, &poisson->row_sum_capacity, finest->row_count,
                           sizeof(double)))
        return false;
    row_spans_each(finest, import_equations, &(Import){problem, finest});
    return sealed_pin(&poisson->sealed, finest) && multigrid_build(poisson, cells);
}

bool poisson_reaches_air(const Poisson *poisson, const CellRow *row, ptrdiff_t c) {
    const CellRun *runs = poisson->sealed.runs;
    return runs[runs[poisson->sealed.run_of_cell[c + offset_to(poisson->levels, row)]].root].vented;
}

void poisson_release(Poisson *poisson) {
    for (int n = 0; n < MAX_LEVELS; n++)
        row_spans_release(&poisson->levels[n]);
    sealed_release(&poisson->sealed);
    free(poisson->row_sums);
}

/* ---- Conjugate gradients (Hestenes and Stiefel 1952) ---- */

typedef struct {
    const RowSpanGrid *finest, *grid;
    double *row_sums;
    const float *b;
    float *x;
    float alpha, beta;
} Iteration;

/* Rows are added in their own order, whichever thread took them. */
static double sum_rows(const Iteration *cg, RowKernel *kernel) {
    row_spans_each(cg->finest, kernel, cg);
    double sum = 0;
    for (size_t n = 0; n < cg->finest->row_count; n++)
        sum += cg->row_sums[n];
    return sum;
}

static void keep_product(const Iteration *cg, const CellRow *row, int one, int other) {
    const float *u = cg->finest->channel[one], *v = cg->finest->channel[other];
    real sum = splat(0);
    FOR_VECTORS(c, row)
        sum += real_load(u + c) * real_load(v + c);
    cg->row_sums[row - cg->finest->rows] = lane_sum(sum);
}

static void start(const void *context, const CellRow *row) {
    const Iteration *cg = context;
    float *const *channel = cg->finest->channel;
    ptrdiff_t offset = offset_to(cg->grid, row);
    FOR_VECTORS(c, row) {
        truth unknown = real_load(channel[INVERSE_DIAGONAL] + c) > 0.0F;
        real_store(channel[RESIDUAL] + c, choose(unknown, real_load(cg->b + c + offset), splat(0)));
        real_store(channel[SOLUTION] + c, splat(0));
    }
}

static void measure_residual(const void *cg, const CellRow *row) {
    keep_product(cg, row, RESIDUAL, RESIDUAL);
}

static void measure_correction(const void *cg, const CellRow *row) {
    keep_product(cg, row, RESIDUAL, CORRECTION);
}

/* d = z + beta d */
static void update_direction(const void *context, const CellRow *row) {
    const Iteration *cg = context;
    const float *z = cg->finest->channel[CORRECTION], beta = cg->beta;
    float *d = cg->finest->channel[DIRECTION];
    FOR_VECTORS(c, row)
        real_store(d + c, real_load(z + c) + beta * real_load(d + c));
    row_wrap(cg->finest, row, d);
}

/* q = A d, and d . q */
static void measure_curvature(const void *context, const CellRow *row) {
    const RowSpanGrid level = *((const Iteration *)context)->finest;
    const CellRow own = *row;
    FOR_VECTORS(c, &own)
        real_store(level.channel[SCRATCH] + c,
                   level_apply(&level, &own, level.channel[DIRECTION], c));
    keep_product(context, row, DIRECTION, SCRATCH);
}

/* x += alpha d and r -= alpha q, and r . r */
static void advance(const void *context, const CellRow *row) {
    const Iteration *cg = context;
    float *const *channel = cg->finest->channel;
    float *x = channel[SOLUTION], *r = channel[RESIDUAL], alpha = cg->alpha;
    const float *d = channel[DIRECTION], *q = channel[SCRATCH];
    FOR_VECTORS(c, row) {
        real_store(x + c, real_load(x + c) + alpha * real_load(d + c));
        real_store(r + c, real_load(r + c) - alpha * real_load(q + c));
    }
    measure_residual(cg, row);
}

static void export_solution(const void *context, const CellRow *row) {
    const Iteration *cg = context;
    float *const *channel = cg->finest->channel;
    const CellRow *target = row_spans_row(cg->grid, row->y, row->z);
    FOR_CELLS(c, row) {
        if (channel[INVERSE_DIAGONAL][c] > 0)
            cg->x[c - row->origin + target->origin] = channel[SOLUTION][c];
    }
    row_wrap(cg->grid, target, cg->x);
}

// NOLINTNEXTLINE(readability-non-const-parameter): x is written through the Iteration
PoissonResult poisson_solve(Poisson *poisson, const RowSpanGrid *grid, const float *b, float *x,
                            double tolerance, int max_iterations) {
    PoissonResult result = {0};
    if (poisson->level_count == 0) return result;
    const RowSpanGrid *finest = poisson->levels;
    Iteration cg = {finest, grid, poisson->row_sums, b, x, 0, 0};
    row_spans_each(finest, start, &cg);
    sealed_balance(&poisson->sealed, finest->channel[RESIDUAL]);
    double initial = sum_rows(&cg, measure_residual), earlier = INFINITY;
    if (initial <= NEGLIGIBLE * NEGLIGIBLE * (double)finest->cell_count) return result;

    for (result.residual = 1; result.residual > tolerance && result.iterations < max_iterations;
         result.iterations++) {
        multigrid_cycle(poisson);
        double alignment = sum_rows(&cg, measure_correction);
        cg.beta = (float)(alignment / earlier);
        row_spans_each(finest, update_direction, &cg);
        double curvature = sum_rows(&cg, measure_curvature);
        if (!(curvature > 0 && alignment > 0)) break;
        cg.alpha = (float)(alignment / curvature);
        result.residual = sqrt(sum_rows(&cg, advance) / initial);
        earlier = alignment;
    }
    row_spans_each(finest, export_solution, &cg);
    return result;
}
