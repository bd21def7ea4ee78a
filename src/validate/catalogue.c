#include "validate/catalogue.h"

// clang-format off
#define VARIANTS(...) .variants = (const CaseVariant[]){__VA_ARGS__, {0}}
#define AGAIN(setting) {.override = (setting)}
#define RATE(hertz) {hertz, {"solver.rate=" hertz}}

/* Settings of the first collider. */
#define CENTER(x, y, z) "colliders[0].center=[" #x "," #y "," #z "]"
#define RADIUS(metres) "colliders[0].radius=" #metres
#define DENSITY(value) "colliders[0].density=" #value
#define SLOPING(tangent) "colliders[0].normal[0]=" #tangent
#define EDGE_AT(x) "colliders[0].min[0]=" #x

#define SHAKEN_BOX(walls, outside) {walls, {"colliders[0].shapes[0].size=[" outside ",0.5," outside "]"}}

#define SLOPE(friction) \
    {friction, {"grid.walls.z_min.friction=" friction}}, \
    {friction "x240", {"grid.walls.z_min.friction=" friction, "solver.rate=240"}}, \
    {friction "x3600", {"grid.walls.z_min.friction=" friction, "solver.rate=3600"}}

/* A planar grid with cells of another size. */
#define CELLS(size, two_cells) "grid.cell_size=" #size, "grid.max[1]=" #two_cells

#define SAMPLES VARIANTS({.name = "30"}, {"40", {"materials.soil.friction_angle=40"}})
#define WALL_HEIGHTS VARIANTS({.name = "16h"}, {"8h", {CELLS(0.02, 0.04), "grid.min[0]=0.01", "grid.max[0]=0.63"}})
#define BAR_PLACES \
    VARIANTS({.name = "0h"}, {"0.5h", {"grid.min=[-1.21,0,-0.31]", "grid.max=[1.21,0.04,0.31]"}})
#define FOOTING_GRID(size, two_cells) \
    AGAIN("grid={\"min\":[0,0,0],\"max\":[2," #two_cells ",1.25],\"cell_size\":" #size \
          ",\"walls\":{\"z_min\":\"no_slip\"}}")
#define WEAKENED(cohesion, friction_angle) \
    AGAIN("materials.soil={\"type\":\"sand\",\"density\":2000,\"youngs_modulus\":1e8,\"poisson_ratio\":0.3," \
          "\"dilation_angle\":0,\"cohesion\":" #cohesion ",\"friction_angle\":" #friction_angle "}")

#define LAYERS(density) {density, {"materials.upper.density=" density}}

#define CURTAINS(preset) \
    {preset "/16h", {"materials.liquid.preset=" preset}}, \
    {preset "/13h", {"materials.liquid.preset=" preset, "emitters[0].size[0]=0.013", "emitters[0].velocity[2]=-0.35"}}

#define DEPTHS VARIANTS({.name = "8h"}, {"6h", {"spawns[0].max[2]=0.375"}})
#define DROPS VARIANTS({.name = "10h"}, {"13h", {"spawns[0].min[2]=0.8125", "spawns[0].max[2]=1.0625"}})

/* Moves the tank's floor or lid out by 1.6 cells, and puts a collider's face in its place. */
#define COLLIDER_AS_FLOOR \
    "grid.min[2]=-0.1", "grid.max[2]=1.275", "colliders=[{\"shape\":\"plane\",\"point\":[0,0,0]}]"
#define COLLIDER_AS_LID \
    "grid.min[2]=-15.6", "grid.max[2]=0.4", \
    "colliders=[{\"shape\":\"plane\",\"point\":[0,0,0],\"normal\":[0,0,-1]}]"

/* The cases that a method other than PB-MPM has to tolerances of its own, on smaller copies of the
 * scenes. The less it damps, the longer it takes to settle. */
#define OF_METHOD(method, name, scene, measure, ...) \
    method "/" name, scene, measure, {"solver.method=" method, __VA_ARGS__}, .other_method = true
#define METHOD_CASES(method, seconds_to_settle) \
    {OF_METHOD(method, "free_fall", "free_fall.json", measure_free_fall, NULL)}, \
    {OF_METHOD(method, "pool", "pool.json", measure_method_pool, \
               "grid.max[0]=0.5", "spawns[0].max[0]=0.5", "duration=2")}, \
    {OF_METHOD(method, "settling", "settling.json", measure_method_settling, \
               "grid.max=[1,0.25,3]", "spawns[0].max=[0.25,0.25,2]", "duration=" seconds_to_settle)}, \
    {OF_METHOD(method, "martin_moyce", "dam_front.json", measure_method_front, \
               "grid.cell_size=0.1", "grid.max[1]=0.2", "spawns[0].max[1]=0.2"), \
     .experiments = {&MARTIN_MOYCE_FRONT}}

const CaseFamily CASE_FAMILIES[] = {
    /* ---- Liquid in a tank ---- */
    {"free_fall", "free_fall.json", measure_free_fall, VARIANTS({.name = "open"},
        {"ceiling", {"grid.max[2]=1.75", "description=A cube of water is let go from the ceiling"}})},
    {"conservation", "conservation.json", .measure = measure_conservation},
    {"pool", "pool.json", .measure = measure_pool},
    {"wall_loads", "wall_loads.json", .measure = measure_wall_loads},
    {"lid", "lid.json", measure_lid, VARIANTS({.name = "16h"}, {"12h", {"grid.max[2]=0.75"}})},
    {"ringing", "ringing.json", measure_ringing, VARIANTS({.name = "default"},
        {"1x120", {"solver.rate=120"}},
        {"1x1200", {"solver.rate=1200"}},
        {"1x4800", {"solver.rate=4800"}},
        {"16x400", {"solver.iterations=16", "solver.rate=400"}})},
    {"sloshing", "sloshing.json", .measure = measure_sloshing},
    {"dam_front", "dam_front.json", measure_dam_front, .regression = true},
    {"settling", "settling.json", measure_settling, VARIANTS({.name = "compliant"},
        {"classic", {"solver.formulation=classic", "solver.rate=450", "materials.water.sound_speed=45"}})},
    {"hard_sloshing", "hard_sloshing.json", .measure = measure_hard_sloshing},
    {"low_rate", "low_rate.json", measure_stability, VARIANTS(RATE("15"), RATE("30"), RATE("60"))},
    {"similar/larger", "similar_larger.json", measure_similarity, .further_runs = {{.scene = "similar.json"}}},
    {"similar/smaller", "similar_smaller.json", measure_similarity, .further_runs = {{.scene = "similar.json"}}},
    {"similar/distant", "similar_distant.json", measure_similarity, .further_runs = {{.scene = "similar.json"}}},

    /* ---- Suction ---- */
    {"curtain", "curtain.json", measure_curtain, VARIANTS(CURTAINS("water"), CURTAINS("honey"))},
    {"spinning_disc", "spinning_disc.json", measure_spinning_disc, VARIANTS({.name = "0h"},
        {"0.3h", {"spawns[0].center=[0.0003,0,0.0003]"}})},
    {"blob", "blob.json", measure_blob, VARIANTS({.name = "8h"},
        {"6h", {"spawns[0].size=[0.375,0.375,0.375]", "spawns[0].center=[0.28125,0.25,0.28125]"}})},
    {"siphon", "siphon.json", measure_siphon, VARIANTS({.name = "0h"},
        {"0.4h", {"grid.min=[-0.004,0,-0.004]", "grid.max=[0.796,0.02,0.636]"}})},
    {"slab/wall", "slab.json", measure_slab, DROPS},
    {"slab/collider", "slab.json", measure_slab, {COLLIDER_AS_FLOOR}, DROPS},
    {"cavitation/holds", "cavitation.json", measure_cavitation,
     VARIANTS({.name = "wall"}, {"collider", {COLLIDER_AS_LID}})},
    {"cavitation/falls", "cavitation.json", measure_cavitation, {"ambient_pressure=60000"},
     VARIANTS({.name = "wall"}, {"collider", {COLLIDER_AS_LID}})},

    /* ---- Friction at a wall ---- */
    {"film", "film.json", measure_film, VARIANTS({.name = "thin"},
        {"thick", {"materials.syrup.viscosity=1000"}},
        {"stiff", {"materials.syrup.viscosity=100000"}})},
    {"honey_film", "honey_film.json", measure_honey_film, VARIANTS({.name = "0.3h"},
        {"0h", {"colliders[0].point[0]=0"}},
        {"0.7h", {"colliders[0].point[0]=-0.0007"}})},
    {"viscometer", "viscometer.json", measure_viscometer, VARIANTS({.name = "12h"}, {"10.5h", {RADIUS(0.0105)}})},
    {"pipe", "pipe.json", measure_pipe, VARIANTS({.name = "walls"},
        {"slow", {"materials.syrup.viscosity=10", "emitters[0].velocity[0]=0.1"}},
        {"collider", {"grid.min[2]=-0.013", "grid.max[2]=0.137",
                      "colliders=[{\"min\":[-1,-1,0],\"max\":[2,1,0.12],\"invert\":true}]"}})},
    {"coasting/no_slip", "coasting.json", measure_top_speed, {"grid.walls.z_min=no_slip"}, DEPTHS},
    {"coasting/smooth", "coasting.json", measure_coasting, DEPTHS},
    {"coasting/rough", "coasting.json", measure_coasting, {"grid.walls.z_min.roughness=0.01"}, DEPTHS},
    {"channel", "channel.json", measure_channel, VARIANTS({.name = "8h"},
        {"16h", {"grid.cell_size=0.03125", "grid.max=[0.25,0.0625,0.75]"}})},

    /* ---- Fixed colliders ---- */
    {"buoyancy", "buoyancy.json", .measure = measure_buoyancy},
    {"mesh_box", "mesh_box.json", measure_mesh_box, {"duration=1"}, .further_runs = {{.scene = "buoyancy.json"}}},
    {"drum", "drum.json", .measure = measure_drum},
    {"still/slope", "still_slope.json", measure_still, VARIANTS({.name = "17"},
        {"10", {SLOPING(-0.176327)}}, {"30", {SLOPING(-0.57735)}}, {"40", {SLOPING(-0.8391)}})},
    {"still/shore", "still_slope.json", measure_still, VARIANTS(
        {"20", {SLOPING(-0.36397), "colliders[0].point[2]=0.25"}}, {"35", {SLOPING(-0.70021)}})},
    {"still/seam", "still_seam.json", measure_still, VARIANTS({.name = "0.37h"},
        {"0.8h", {"colliders[0].max=[0.525,1,0.15]", "colliders[1].min[0]=0.525", "colliders[1].max[2]=0.15"}})},
    {"still/drum", "still_drum.json", measure_still, VARIANTS({.name = "0h"}, {"0.4h", {CENTER(0.5125, 0, 0.5125)}},
        {"coarse", {CELLS(0.0625, 0.125), "duration=20"}})},
    {"vessel", "vessel.json", measure_vessel, VARIANTS({.name = "0.4h"}, {"0.85h", {CENTER(0.4734375, 0, 0.9734375)}})},
    {"slot", "slot.json", measure_slot, {EDGE_AT(0.02)},
     VARIANTS({.name = "1h"}, {"1.5h", {"colliders[0].min[2]=0.105"}}, {"3h", {"colliders[0].min[2]=0.09"}}),
     .further_runs = {AGAIN(EDGE_AT(0.03)), AGAIN(EDGE_AT(0.0325)), AGAIN(EDGE_AT(0.035)),
                      AGAIN(EDGE_AT(0.0425)), AGAIN(EDGE_AT(0.045))}},
    {"short_steps/6h", "slot.json", measure_short_steps, .further_runs = {AGAIN("solver.rate=12000")}},
    {"short_steps/8.5h", "slot.json", measure_short_steps, {EDGE_AT(0.0425)}, .further_runs = {AGAIN("solver.rate=4200")}},
    {"impact", "impact.json", measure_impact,
     .further_runs = {AGAIN(CENTER(1.38125, 0, 0.00625)), AGAIN(CENTER(1.3875, 0, 0.0125)),
                      AGAIN(CENTER(1.39375, 0, 0.01875))}},
    {"terrain", "terrain.json", measure_terrain, VARIANTS({.name = "12"}, {"16", {SLOPING(0.286745)}}),
     .keeps_frames = true},

    /* ---- Moving colliders ---- */
    {"shaken_box", "shaken_box.json", measure_shaken_box, VARIANTS(SHAKEN_BOX("2h", "0.725"),
        SHAKEN_BOX("1h", "0.6625"), SHAKEN_BOX("0.5h", "0.63125"), SHAKEN_BOX("0.25h", "0.615625"))},
    {"piston", "piston.json", .measure = measure_piston},
    {"cup", "cup.json", .measure = measure_cup},
    {"round_cup", "round_cup.json", .measure = measure_cup},
    {"added_mass", "added_mass.json", measure_added_mass, VARIANTS({.name = "12h"},
        {"10h", {RADIUS(0.05), CENTER(0.003, 0.01, 0.273), "colliders[0].motion.oscillate.amplitude[0]=0.005"}})},

    /* ---- Free bodies ---- */
    /* Each starts about a cell too high, which is four times the tolerance. */
    {"floating_box", "floating_box.json", measure_floating_box, VARIANTS(
        {"100", {DENSITY(100), CENTER(0.5, 0.03125, 0.5)}},
        {"500", {DENSITY(500), CENTER(0.5, 0.03125, 0.40625)}},
        {"900", {DENSITY(900), CENTER(0.5, 0.03125, 0.3125)}})},
    {"dropped", "dropped.json", measure_dropped, VARIANTS({.name = "4hx500"},
        {"5hx400", {DENSITY(400), CENTER(0.41, 0.025, 0.4225), "colliders[0].size=[0.25,2,0.125]"}})},
    {"rising", "rising.json", measure_rising, VARIANTS({.name = "12hx500"},
        {"10hx400", {RADIUS(0.05), DENSITY(400), CENTER(0.003, 0.01, 0.273)}})},
    {"sinking", "sinking.json", measure_sinking, VARIANTS({"2hx2500", {RADIUS(0.0625)}}, {.name = "4hx2500"},
        {"4hx1200", {DENSITY(1200)}}, {"6hx1100", {RADIUS(0.1875), DENSITY(1100)}})},
    {"cork", "cork.json", measure_cork, VARIANTS({.name = "4hx500"},
        {"box", {"colliders=[{\"min\":[0.26,0.24,0],\"max\":[0.51,0.49,0.125],\"density\":800}]", "duration=3"}},
        {"5hx600", {RADIUS(0.15625), DENSITY(600), CENTER(0.4, 0.36, 0.15625)}})},

    /* ---- Channels, waves and mud ---- */
    {"flume", "flume.json", measure_flume, VARIANTS({.name = "flowing"},
        {"from_rest", {"spawns[0].velocity=[0,0,0]"}},
        {"dry", {"spawns=[]", "duration=28"}},
        {"supercritical", {"grid.walls.x_min.velocity[0]=2.5", "spawns[0].velocity[0]=2.5", "duration=4"}})},
    {"weir", "weir.json", measure_weir, VARIANTS({.name = "0h"},
        {"0.25h", {"colliders[0].max[2]=0.305"}}, {"0.5h", {"colliders[0].max[2]=0.31"}},
        {"0.75h", {"colliders[0].max[2]=0.295"}},
        {"on_nodes", {"colliders[0].min[0]=1.015", "colliders[0].max[0]=1.025"}},
        {"between_nodes", {"colliders[0].min[0]=1.005", "colliders[0].max=[1.015,0.04,0.2925]"}},
        {"thick", {"colliders[0].max[0]=1.04"}})},
    {"waves/regular", "regular_waves.json", measure_regular_waves, VARIANTS({.name = "1.2s"},
        {"2s", {"waves.period=2", "waves.height=0.03", "duration=14"}})},
    {"waves/standing", "regular_waves.json", measure_standing_waves, .overrides = {"absorbers=[]", "grid.max[0]=3", "duration=14"}},
    {"waves/solitary", "solitary_wave.json", .measure = measure_solitary_wave},
    {"waves/jonswap", "irregular_sea.json", .measure = measure_irregular_sea},
    {"ballast", "ballast.json", .measure = measure_ballast},
    {"mud_film", "mud_film.json", measure_mud_film, VARIANTS({.name = "thinning"},
        {"thickening", {"materials.mud={\"consistency\":1,\"flow_index\":1.5}"}},
        {"bingham", {"materials.mud={\"consistency\":5,\"yield_stress\":30}"}},
        {"plug", {"materials.mud.yield_stress=30", "materials.mud.consistency=10"}},
        {"swift", {"materials.mud={\"consistency\":7,\"flow_index\":0.4,\"yield_stress\":10}", "duration=12"}},
        {"below_yield", {"materials.mud.yield_stress=85"}})},

    /* ---- Several liquids, and surface tension ---- */
    {"layers", "layers.json", measure_layers, VARIANTS(LAYERS("500"), LAYERS("100"), LAYERS("10"))},
    {"light_layer", "light_layer.json", measure_light_layer, VARIANTS({.name = "4h"},
        {"4.5h", {"spawns[0].max[2]=0.28125", "spawns[1].min[2]=0.28125"}})},
    {"overturn", "overturn.json", .measure = measure_overturn},
    {"separation", "separation.json", measure_separation, .keeps_frames = true},
    {"drop", "drop.json", .measure = measure_drop},
    {"fine_drop", "fine_drop.json", measure_fine_drop, VARIANTS({.name = "96h"},
        {"48h", {"grid.cell_size=0.00025", "grid.max[1]=0.0005", "spawns[0].center=[0.000125,0,0.000125]"}})},

    /* ---- Solids ---- */
    {"elastic_column", "elastic_column.json", measure_elastic_column,
     VARIANTS({.name = "default"}, RATE("180"), RATE("6000"),
              {"no_slip", {"grid.walls.z_min=no_slip"}})},
    {"slope", "slope.json", measure_slope, VARIANTS(SLOPE("0"), SLOPE("0.2"), SLOPE("0.4"))},
    {"cantilever", "cantilever_fine.json", measure_cantilever, .further_runs = {{.scene = "cantilever.json"}}},
    {"spinning_block", "spinning_block.json", .measure = measure_spinning_block},
    {"stretching/1.5", "stretching.json", measure_stretching, BAR_PLACES, .keeps_frames = true},
    {"stretching/2", "stretching.json", measure_doubling, {"materials.rubber.youngs_modulus=7500", "duration=1.6"},
     BAR_PLACES, .keeps_frames = true},
    {"yield", "yield.json", .measure = measure_yield},
    {"footprint", "footprint.json", .measure = measure_footprint},

    /* ---- Contact between solids ---- */
    {"sliding", "sliding.json", measure_sliding, VARIANTS({.name = "0h"},
        {"0.5h", {"spawns[0].max[2]=0.11", "spawns[1].min[2]=0.11", "spawns[1].max[2]=0.21"}})},
    {"rolling/elastic", "rolling.json", measure_rolling, VARIANTS({.name = "12h"}, {"18h", {CELLS(0.013333333, 0.026666666)}})},
    {"rolling/rigid", "rolling_rigid.json", measure_rigid_rolling, VARIANTS({.name = "12h"}, {"6h", {CELLS(0.04, 0.08)}})},
    {"stacking", "stacking.json", measure_stacking, VARIANTS({.name = "0.3h"}, {"0.8h", {"colliders[0].point[2]=0.044"}})},
    {"parting", "parting.json", measure_parting, VARIANTS({.name = "1h"}, {"0.5h", {"spawns[1].center[0]=0.51"}})},
    {"ceiling", "ceiling.json", measure_ceiling, VARIANTS({.name = "wall"},
        {"collider", {"grid.min[2]=0.01", "grid.max[2]=0.69",
                      "colliders=[{\"min\":[-1,-1,0.6],\"max\":[1,1,1],\"friction\":0.5}]"}})},
    {"rebound", "rebound.json", measure_rebound, VARIANTS({.name = "12h"}, {"24h", {CELLS(0.01, 0.02)}})},
    {"glancing", "glancing.json", .measure = measure_glancing},

    /* ---- Soils ---- */
    {"strength/plane", "strength.json", measure_strength, SAMPLES},
    {"strength/prism", "strength.json", measure_strength, {"grid.max[1]=0.08", "spawns[0].max=[0.04,0.04,0.16]"}, SAMPLES},
    {"earth_pressure/active", "earth_pressure.json", measure_earth_pressure, WALL_HEIGHTS},
    {"earth_pressure/passive", "earth_pressure.json", measure_earth_pressure,
     {"colliders[0].motion.velocity[0]=0.02"}, WALL_HEIGHTS},
    {"at_rest", "at_rest.json", measure_at_rest, VARIANTS({.name = "25h"},
        {"12.5h", {"spawns[0].max[2]=0.5", "materials.sand.poisson_ratio=0.35"}})},
    {"footing", "footing.json", measure_footing, .further_runs = {FOOTING_GRID(0.0625, 0.125), FOOTING_GRID(0.125, 0.25)}},
    /* The further runs have trial factors of 1.44 and 1.56. */
    {"safety_factor", "safety_factor.json", measure_safety_factor, VARIANTS({.name = "20h"}, {"10h", {CELLS(1, 2)}}),
     .further_runs = {WEAKENED(6944.4, 14.185), WEAKENED(6410.3, 13.133)}},
    {"sand_layer", "sand_layer.json", measure_sand_layer, VARIANTS({.name = "default"}, RATE("330"))},
    {"sand_pile", "sand_pile.json", .measure = measure_sand_pile},

    /* ---- Experiments ---- */
    {"martin_moyce", "dam_front.json", measure_martin_moyce, .experiments = {&MARTIN_MOYCE_FRONT}},
    {"kleefsman", "kleefsman.json", measure_kleefsman, .experiments = {&KLEEFSMAN_HEIGHTS, &KLEEFSMAN_PRESSURES}},
    {"kleefsman_shifted", "kleefsman.json", measure_kleefsman,
     {"colliders[0].min[0]=0.646", "colliders[0].max[0]=0.807", "probes[4].position[0]=0.807",
      "probes[5].position[0]=0.807", "description=As kleefsman, with the box half a cell downstream"},
     .experiments = {&KLEEFSMAN_HEIGHTS, &KLEEFSMAN_PRESSURES}},
    {"faltinsen", "faltinsen.json", measure_faltinsen, .experiments = {&FALTINSEN_GAUGE}},
    {"bui", "bui.json", measure_bui, VARIANTS({.name = "default"}, RATE("660")), .experiments = {&BUI_SURFACE}},

    METHOD_CASES("sph", "11"),
    METHOD_CASES("pbf", "11"),
    METHOD_CASES("flip", "24"),
    {0},
};

/* Steps of a fixed length, so short that sound crosses less than a cell in each. */
#define FIXED(cases, hertz, material, sound_speed) \
    {"fixed", cases, .overrides = {"solver.rate=" #hertz, "materials." #material ".sound_speed=" #sound_speed}}
#define CLASSIC(cases) {"classic", cases, .overrides = {"solver.formulation=classic"}}
#define ON_METHOD(method, cases) {method, cases, {"solver.method=" method}, .other_method = true}
#define ON_OTHER_METHODS(cases) ON_METHOD("sph", cases), ON_METHOD("pbf", cases), ON_METHOD("flip", cases)

const CaseRepeat CASE_REPEATS[] = {
    FIXED("free_fall", 600, water, 30),
    FIXED("conservation", 600, water, 30),
    FIXED("pool", 600, water, 30),
    FIXED("wall_loads", 1200, water, 30),
    FIXED("sloshing", 1200, water, 30),
    FIXED("dam_front", 1800, water, 45),
    FIXED("settling/compliant", 450, water, 45),
    FIXED("hard_sloshing", 600, water, 30),
    FIXED("film", 1000, syrup, 12.5),
    FIXED("buoyancy", 600, water, 30),
    FIXED("drum", 1200, water, 30),
    FIXED("floating_box/500", 1200, water, 30),
    FIXED("layers/10", 960, lower, 30),
    FIXED("overturn", 960, lower, 30),
    {"fixed", "drop", .overrides = {"solver.rate=4800"}},
    FIXED("martin_moyce", 1800, water, 45),
    FIXED("kleefsman", 1080, water, 30),
    FIXED("faltinsen", 1140, water, 30),

    CLASSIC("still/slope/17"),
    CLASSIC("still/seam/0.37h"),
    CLASSIC("still/drum/0h"),
    CLASSIC("dropped/4hx500"),
    CLASSIC("curtain/honey/16h"),
    CLASSIC("film/thin"),
    CLASSIC("honey_film/0.3h"),
    CLASSIC("siphon/0h"),
    CLASSIC("pipe/walls"),
    CLASSIC("rising/12hx500"),
    CLASSIC("sinking/4hx2500"),
    CLASSIC("cork/4hx500"),

    ON_OTHER_METHODS("honey_film/0.3h"),
    ON_OTHER_METHODS("coasting/smooth/8h"),
    ON_OTHER_METHODS("coasting/rough/8h"),
    ON_OTHER_METHODS("coasting/no_slip/8h"),
    ON_OTHER_METHODS("terrain/12"),
    ON_OTHER_METHODS("blob/6h"),
    /* These take the methods that are left out too long. docs/methods.md has their results. */
    ON_METHOD("pbf", "light_layer/4h"),
    ON_METHOD("flip", "light_layer/4h"),
    ON_METHOD("flip", "lid/12h"),
    ON_METHOD("flip", "curtain/water/16h"),
    ON_METHOD("flip", "spinning_disc/0h"),
    ON_METHOD("flip", "siphon/0h"),
    ON_METHOD("flip", "viscometer/12h"),
    ON_METHOD("flip", "pipe/walls"),
    ON_METHOD("flip", "vessel/0.4h"),
    ON_METHOD("flip", "still/slope/17"),
    ON_METHOD("flip", "still/slope/30"),
    ON_METHOD("flip", "still/shore/20"),
    ON_METHOD("flip", "still/seam/0.37h"),
    ON_METHOD("flip", "still/drum/0h"),
    ON_METHOD("flip", "slot/1h"),
    ON_METHOD("flip", "impact"),
    {0},
};
// clang-format on
