#include "base/array.h"
#include "geometry/search/disjoint_sets.h"
#include "methods/flip/poisson.h"

static bool is_unknown(const RowSpanGrid *level, const CellRow *row, ptrdiff_t c) {
    float sum = level->channel[DIRICHLET][c];
    FOR_AXES(a)
        sum += level->channel[LINK + a][c] + level->channel[LINK + a][c + row_step(row, a, 1)];
    return sum > 0;
}

static bool find_runs(SealedRegions *sealed, const RowSpanGrid *level, const CellRow *row) {
    CellRun *run = NULL;
    FOR_CELLS(c, row) {
        if (!run || level->channel[LINK][c] == 0) {
            if (!is_unknown(level, row, c)) continue;
            if (!ARRAY_MAKE_ROOM(sealed->runs, sealed->run_count, sealed->run_capacity))
                return false;
            run = &sealed->runs[sealed->run_count++];
            *run = (CellRun){.begin = c};
        }
        run->end = c + 1;
        run->vented |= level->channel[DIRICHLET][c] > 0;
        sealed->run_of_cell[c] = (uint32_t)sealed->run_count - 1;
    }
    return true;
}

static void join_runs(uint32_t *sets, const uint32_t *run_of, const RowSpanGrid *level,
                      const CellRow *row) {
    if (level->period[0] && level->channel[LINK][row->origin] > 0)
        sets_join(sets, run_of[row->origin], run_of[row->origin + level->period[0] - 1]);
    for (int a = 1; a < 3; a++) {
        uint32_t run = 0, other = 0;
        ptrdiff_t below = row_step(row, a, -1);
        FOR_CELLS(c, row) {
            if (level->channel[LINK + a][c] == 0) continue;
            if (run_of[c] == run && run_of[c + below] == other) continue;
            run = run_of[c];
            other = run_of[c + below];
            sets_join(sets, run, other);
        }
    }
}

bool sealed_pin(SealedRegions *sealed, const RowSpanGrid *level) {
    sealed->run_count = 0;
    if (!row_spans_reserve(&sealed->run_of_cell, &sealed->cell_capacity, level->cell_count,
                           sizeof(uint32_t)))
        return false;
    for (size_t n = 0; n < level->row_count; n++)
        if (!find_runs(sealed, level, &level->rows[n])) return false;
    if (sealed->run_count == 0) return true;
    uint32_t *sets = sets_create(sealed->run_count);
    if (!sets) return false;
    for (size_t n = 0; n < level->row_count; n++)
        join_runs(sets, sealed->run_of_cell, level, &level->rows[n]);
    CellRun *runs = sealed->runs;
    for (size_t n = 0; n < sealed->run_count; n++) {
        runs[n].root = set_of(sets, n);
        CellRun *root = &runs[runs[n].root];
        root->vented |= runs[n].vented;
        root->cells += (double)(runs[n].end - runs[n].begin);
        root->highest = runs[n].end - 1;
    }
    free(sets);
    for (size_t n = 0; n < sealed->run_count; n++)
        if (runs[n].root == n && !runs[n].vented) level->channel[DIRICHLET][runs[n].highest] = 1;
    return true;
}

void sealed_balance(SealedRegions *sealed, float *channel) {
    CellRun *runs = sealed->runs;
    for (size_t n = 0; n < sealed->run_count; n++) {
        runs[n].sum = 0; /* a root comes before the rest of its region */
        CellRun *root = &runs[runs[n].root];
        for (ptrdiff_t c = runs[n].begin; !root->vented && c < runs[n].end; c++)
            root->sum += channel[c];
    }
    for (size_t n = 0; n < sealed->run_count; n++) {
        const CellRun *root = &runs[runs[n].root];
        for (ptrdiff_t c = runs[n].begin; !root->vented && c < runs[n].end; c++)
            channel[c] -= (float)(root->sum / root->cells);
    }
}

void sealed_release(SealedRegions *sealed) {
    free(sealed->runs);
    free(sealed->run_of_cell);
}
