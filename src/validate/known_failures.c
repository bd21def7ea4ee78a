#include "validate/catalogue.h"

static const char READS_LOW[] = "pressure reads low near the box's upper edge";

// clang-format off
const KnownFailure KNOWN_FAILURES[] = {
    {"cavitation/falls", "acceleration", "a cavity counts as air once it has opened"},
    {"kleefsman", "P3 peak of the 10 ms mean", READS_LOW},
    {"kleefsman_shifted", "P3 peak of the 10 ms mean", READS_LOW},
    {"kleefsman_shifted", "P3 mean, 1.5-2.5 s", READS_LOW},
    {"fixed/kleefsman", "P3 peak of the 10 ms mean", READS_LOW},

    {"sph/honey_film", "mean speed", "with no suction, sheared layers part"},
    {"flip/terrain", "velocity error, 90th percentile", "a drop keeps its velocity into a collider"},
    {"flip/impact", "scatter of the mean load", "a collider's edge is resolved only to a cell"},
    {0},
};
// clang-format on
