/* A simulation's fields, probes, diagnostics and poses, by name. */
#include <stdlib.h>

#include "base/log.h"
#include "scene/datum.h"
#include "scene/solids.h"
#include "sim/parts.h"
#include "sim/state.h"

/* A quantity, and where it is in a FrameArrays or a Diagnostics. */
typedef struct {
    pbmpm_quantity quantity;
    size_t offset;
} Member;

// clang-format off
#define TYPE_OF(type) \
    _Generic((type)0, float: PBMPM_FLOAT32, int32_t: PBMPM_INT32, int64_t: PBMPM_INT64)
#define FIELD_MEMBER(type, name, dimensions, field, units, ...) \
    {{#name, units, TYPE_OF(type), FIELD_WIDTH(dimensions)}, offsetof(FrameArrays, name)},
#define DIAGNOSTIC_MEMBER(name, dimensions, units) \
    {{#name, units, PBMPM_FLOAT64, FIELD_WIDTH(dimensions)}, offsetof(Diagnostics, name)},

static const Member FIELD_MEMBERS[] = {
    FIELD_MEMBER(int64_t, id, , , "1", )
    FIELD_MEMBER(float, position, [3], , "m", )
    FRAME_FIELDS(FIELD_MEMBER)
};
static const Member DIAGNOSTIC_MEMBERS[] = {DIAGNOSTICS(DIAGNOSTIC_MEMBER)};
// clang-format on

/* As in frames, the positions of a tank at map coordinates are doubles. */
static bool is_distant_position(const Sim *sim, const Member *field) {
    return field->offset == offsetof(FrameArrays, position) &&
           grid_datum(&sim->scene->grid).is_distant;
}

static const char *const NOUNS[] = {"field", "probe", "diagnostic"};

bool pbmpm_sim_list(const Sim *sim, pbmpm_kind kind, size_t index, pbmpm_quantity *quantity) {
    if (kind == PBMPM_FIELD && index < sizeof FIELD_MEMBERS / sizeof(Member)) {
        *quantity = FIELD_MEMBERS[index].quantity;
        if (is_distant_position(sim, &FIELD_MEMBERS[index])) quantity->type = PBMPM_FLOAT64;
    } else if (kind == PBMPM_DIAGNOSTIC && index < sizeof DIAGNOSTIC_MEMBERS / sizeof(Member)) {
        *quantity = DIAGNOSTIC_MEMBERS[index].quantity;
    } else if (kind == PBMPM_PROBE && index < sim->scene->probe_count) {
        const Probe *probe = &sim->scene->probes[index];
        *quantity = (pbmpm_quantity){probe->name, probe_units(probe->kind), PBMPM_FLOAT64,
                                     probe_components(probe->kind)};
    } else {
        return false;
    }
    return true;
}

/* The names that were passed over in a search, for its message. */
typedef struct {
    Guess guess;
    ShortString list;
} Others;

static void note_other(Others *others, const char *name) {
    enum { ENOUGH_BYTES = 300 };
    guess_offer(&others->guess, name);
    const char *list = others->list.text;
    if (strlen(list) < ENOUGH_BYTES)
        others->list = short_string("%s%s%s", list, *list ? ", " : "; it has ", name);
}

static void log_unknown(const Sim *sim, const char *noun, const Others *others,
                        const pbmpm_log *log) {
    log_message(log, PBMPM_ERROR, "%s: has no %s \"%s\"%s", sim->scene->source, noun,
                excerpt(others->guess.typed).text,
                guess_hint(&others->guess, others->list.text).text);
}

static bool find_index(const Sim *sim, pbmpm_kind kind, const char *name, const pbmpm_log *log,
                       size_t *index) {
    pbmpm_quantity quantity;
    for (*index = 0; pbmpm_sim_list(sim, kind, *index, &quantity); ++*index)
        if (strcmp(quantity.name, name) == 0) return true;
    Others others = {.guess.typed = name};
    for (size_t n = 0; pbmpm_sim_list(sim, kind, n, &quantity); n++)
        note_other(&others, quantity.name);
    log_unknown(sim, NOUNS[kind], &others, log);
    return false;
}

const Collider *sim_find_collider(const Sim *sim, const char *name, const pbmpm_log *log) {
    const Scene *scene = sim->scene;
    for (size_t c = 0; c < scene->collider_count; c++)
        if (strcmp(scene->colliders[c].name, name) == 0) return &scene->colliders[c];
    Others others = {.guess.typed = name};
    for (size_t c = 0; c < scene->collider_count; c++)
        note_other(&others, scene->colliders[c].name);
    log_unknown(sim, "collider", &others, log);
    return NULL;
}

pbmpm_status pbmpm_sim_find(const Sim *sim, pbmpm_kind kind, const char *name, const pbmpm_log *log,
                            pbmpm_quantity *quantity) {
    size_t index = 0;
    if (!find_index(sim, kind, name, log, &index)) return PBMPM_BAD_INPUT;
    pbmpm_sim_list(sim, kind, index, quantity);
    return PBMPM_OK;
}

/* Why the particles do not have what these arrays ask for, or NULL. */
static const char *lack_of(const Scene *scene, const FrameArrays *arrays) {
    if ((arrays->stress || arrays->velocity_gradient) && scene->solver.method != METHOD_PBMPM)
        return "only the method \"pbmpm\" has it";
    if (arrays->deformation_gradient && scene_has_solids(scene) && !scene_tracks_deformation(scene))
        return "solids keep it only if it is in output.fields; add it there";
    return NULL;
}

pbmpm_status pbmpm_sim_field(Sim *sim, const char *name, void *values, size_t bytes,
                             const pbmpm_log *log) {
    size_t index = 0;
    if (!find_index(sim, PBMPM_FIELD, name, log, &index)) return PBMPM_BAD_INPUT;
    const Member *field = &FIELD_MEMBERS[index];
    bool is_distant = is_distant_position(sim, field);
    size_t needed = sim->particle_count * (size_t)field->quantity.components *
                    (is_distant || field->quantity.type == PBMPM_INT64 ? 8 : 4);
    if (bytes != needed)
        return log_failure(log, PBMPM_BAD_INPUT, "%s: the field \"%s\" takes %zu bytes, not %zu",
                           sim->scene->source, name, needed, bytes);
    FrameArrays arrays = {0};
    memcpy((char *)&arrays + field->offset, &values, sizeof values);
    const char *lack = lack_of(sim->scene, &arrays);
    if (lack)
        return log_failure(log, PBMPM_BAD_INPUT, "%s: cannot give the field \"%s\": %s",
                           sim->scene->source, name, lack);
    Datum datum = grid_datum(&sim->scene->grid);
    sim_capture_begin(sim, sim->shown, datum.at, &arrays, NULL);
    if (sim_capture_finish(sim) && is_distant)
        datum_add(&datum, values, sim->particle_count, values);
    return sim_check_device(sim, log);
}

pbmpm_status pbmpm_sim_probe(Sim *sim, const char *name, double *values, const pbmpm_log *log) {
    const Scene *scene = sim->scene;
    size_t index = 0;
    if (!find_index(sim, PBMPM_PROBE, name, log, &index)) return PBMPM_BAD_INPUT;
    Reading *readings = calloc(scene->probe_count, sizeof *readings);
    if (!readings) return log_out_of_memory(log, scene->source);
    if (!sim->is_sampled) sim_sample_probes(sim);
    double ago = round((pbmpm_sim_time(sim) - sim->shown) * scene->solver.substep_rate);
    sim_read_probes(sim, scene_steps_vary(scene) ? (int)fmin(ago, sim->clock.last - 1) : 0,
                    readings);
    memcpy(values, readings[index],
           (size_t)probe_components(scene->probes[index].kind) * sizeof(double));
    free(readings);
    return sim_check_device(sim, log);
}

pbmpm_status pbmpm_sim_diagnostic(Sim *sim, const char *name, double values[3],
                                  const pbmpm_log *log) {
    size_t index = 0;
    if (!find_index(sim, PBMPM_DIAGNOSTIC, name, log, &index)) return PBMPM_BAD_INPUT;
    const Member *member = &DIAGNOSTIC_MEMBERS[index];
    Diagnostics all;
    sim_capture(sim, sim->shown, &(FrameArrays){0}, &all);
    memcpy(values, (char *)&all + member->offset,
           (size_t)member->quantity.components * sizeof(double));
    return sim_check_device(sim, log);
}

pbmpm_status pbmpm_sim_pose(const Sim *sim, const char *name, pbmpm_pose *pose,
                            const pbmpm_log *log) {
    const Collider *collider = sim_find_collider(sim, name, log);
    if (!collider) return PBMPM_BAD_INPUT;
    ColliderState state =
        sim_collider_state(sim, (size_t)(collider - sim->scene->colliders), sim->shown);
    pose->rotation[0] = state.pose.rotation.w;
    FOR_AXES(a) {
        pose->position[a] = state.pose.position[a];
        pose->rotation[a + 1] = state.pose.rotation.v[a];
        pose->velocity[a] = state.velocity[a];
        pose->angular_velocity[a] = state.angular_velocity[a];
    }
    return PBMPM_OK;
}
