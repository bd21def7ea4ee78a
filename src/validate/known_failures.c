#include "validate/catalogue.h"

static const char READS_LOW[] = "pressure reads low near the box's upper edge";
static const char TRANSFERS_DRAG[] = "every iteration's transfer adds viscosity";
static const char NO_WALL_LAYER[] = "the log law acts on particles that keep nearly the mean speed";
static const char SHORE[] = "the level is misread where it meets a sloping floor";

// clang-format off
const KnownFailure KNOWN_FAILURES[] = {
    {"cavitation/falls", "acceleration", "a cavity counts as air once it has opened"},
    {"kleefsman", "P3 peak of the 10 ms mean", READS_LOW},
    {"kleefsman_shifted", "P3 peak of the 10 ms mean", READS_LOW},
    {"fixed/kleefsman", "P3 peak of the 10 ms mean", READS_LOW},

    {"classic/siphon", "speed at the crest", "liquid at rest bears no suction"},
    {"classic/pipe", "pressure gradient", TRANSFERS_DRAG},
    {"classic/rising", "acceleration over theory", TRANSFERS_DRAG},
    {"classic/sinking", "fall over theory", TRANSFERS_DRAG},
    {"classic/cork", "highest centre over the depth", "a body that lies on the floor is not lifted off it"},

    {"sph/honey_film", "mean speed", "with no suction, sheared layers part"},
    {"sph/coasting/rough", "drag over the log law's", NO_WALL_LAYER},
    {"pbf/coasting/rough", "drag over the log law's", NO_WALL_LAYER},
    {"pbf/coasting/no_slip", "most speed gained", "single particles are jostled ahead of the flow"},
    {"pbf/blob", "volume over the first", "no suction holds the artificial pressure back"},
    {"pbf/light_layer", "greatest compression", "the automatic rate is too low to keep the light liquid stiff"},
    {"flip/siphon", "speed at the crest", "liquid falls away from a boundary above it"},
    {"flip/still/slope/30", "rms speed", SHORE},
    {"flip/still/shore", "rms speed", SHORE},
    {"flip/terrain", "velocity error, 90th percentile", "a drop keeps its velocity into a collider"},
    {"flip/impact", "scatter of the mean load", "a collider's edge is resolved only to a cell"},
    {0},
};
// clang-format on
