/* libpbmpm: a 3D Position Based Material Point Method simulator.
 *
 * Load a scene, then either hand it to pbmpm_run() for a run directory, or step it yourself with
 * pbmpm_sim_step(). The library never prints or exits: it returns a status and explains itself
 * through the caller's log. Units are SI, with z up.
 */
#ifndef PBMPM_H
#define PBMPM_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PBMPM_API __attribute__((visibility("default")))

/* ---- Statuses and messages ---- */

typedef enum {
    PBMPM_OK = 0,
    PBMPM_FAILED = 1,      /* I/O, memory, divergence or a failed validation */
    PBMPM_BAD_INPUT = 2,   /* refused, with nothing written */
    PBMPM_INTERRUPTED = 3, /* stopped on request; the run can be resumed */
} pbmpm_status;

typedef enum { PBMPM_ERROR, PBMPM_WARNING, PBMPM_NOTE } pbmpm_level;

/* Receives each message as one line with no newline, on the calling thread. Wherever a log is
 * taken, NULL discards the messages. */
typedef struct {
    void (*write)(void *user, pbmpm_level level, const char *message);
    void *user;
} pbmpm_log;

/* A log that keeps its messages, for a caller that would rather not be called back: start from
 * zeros, and pass `{pbmpm_messages_add, &messages}`. Clearing frees them. */
typedef struct {
    pbmpm_level level;
    char *text;
} pbmpm_message;

typedef struct {
    pbmpm_message *items;
    size_t count, capacity;
} pbmpm_messages;

PBMPM_API void pbmpm_messages_add(void *messages, pbmpm_level level, const char *message);
PBMPM_API void pbmpm_messages_clear(pbmpm_messages *messages);

/* For a "did you mean": the word that `typed` is probably a misspelling or abbreviation of, or NULL
 * if none is near. The list ends in NULL. */
PBMPM_API const char *pbmpm_suggest(const char *typed, const char *const *words);

/* ---- Threads ---- */

/* The most threads of a call that names no number, such as loading a scene with meshes. It is
 * OMP_NUM_THREADS, or else the processors that the process's affinity and CPU quota allow. */
PBMPM_API int pbmpm_default_threads(void);

/* Replaces that number for the calling thread, or with 0 restores it. Returns what was set before,
 * or 0. */
PBMPM_API int pbmpm_set_default_threads(int threads);

/* Under OMP_PROC_BIND, OpenMP binds a program's first thread to one processor, and the threads and
 * programs that it starts inherit that. This gives the calling thread all of OpenMP's places. */
PBMPM_API void pbmpm_unbind_thread(void);

/* Ends the idle threads that OpenMP keeps for the calling thread; they come back when needed. Call
 * it before a fork(), or a child that uses the library will wait for them for ever. */
PBMPM_API void pbmpm_release_threads(void);

/* ---- Scenes ---- */

/* Checked, with every default resolved, and immutable. */
typedef struct pbmpm_scene pbmpm_scene;

/* Reads a scene file, or the built-in dam break when `path` is NULL. Each override is
 * "PATH=VALUE", as for --set. A positive `steps` replaces the scene's own length, and -1 keeps it.
 * Logs every fault that it finds. */
PBMPM_API pbmpm_status pbmpm_scene_load(const char *path, const char *const *overrides,
                                        size_t override_count, int64_t steps, const pbmpm_log *log,
                                        pbmpm_scene **scene);

/* The same, from JSON text. Messages call it `name`, and its files are relative to `directory`. */
PBMPM_API pbmpm_status pbmpm_scene_parse(const char *text, const char *name, const char *directory,
                                         const char *const *overrides, size_t override_count,
                                         const pbmpm_log *log, pbmpm_scene **scene);
PBMPM_API void pbmpm_scene_destroy(pbmpm_scene *scene);

/* The file's name without its folder and extension. The scene owns the text. */
PBMPM_API const char *pbmpm_scene_name(const pbmpm_scene *scene);

/* The resolved scene, which loads back to the same simulation. The scene owns the text. */
PBMPM_API const char *pbmpm_scene_json(const pbmpm_scene *scene);

/* ---- Stepping a simulation ---- */

/* One thread at a time may use a simulation. Several may share a scene. */
typedef struct pbmpm_sim pbmpm_sim;

/* `backend` is "auto" (or NULL), "cpu", "cuda" or "reference". With `threads` 0 it takes the
 * default number, or fewer while that is faster on a busy machine. The scene must outlive the
 * simulation. */
PBMPM_API pbmpm_status pbmpm_sim_create(const pbmpm_scene *scene, const char *backend, int threads,
                                        const pbmpm_log *log, pbmpm_sim **sim);
PBMPM_API void pbmpm_sim_destroy(pbmpm_sim *sim);

/* Another simulation of the same scene, which goes on from here as this one would, to the bit. */
PBMPM_API pbmpm_status pbmpm_sim_copy(const pbmpm_sim *sim, const pbmpm_log *log, pbmpm_sim **copy);

/* Steps go on past the scene's end. After PBMPM_FAILED the simulation can only be destroyed. */
PBMPM_API pbmpm_status pbmpm_sim_step(pbmpm_sim *sim, const pbmpm_log *log);

/* Steps until it has reached `time`. The last step may pass it, but pbmpm_sim_now() and all that is
 * read are then of that time, as a run's frames are. Once it has taken `wall_seconds`, which may be
 * infinite, it returns PBMPM_INTERRUPTED after its step, and can be called again. */
PBMPM_API pbmpm_status pbmpm_sim_advance(pbmpm_sim *sim, double time, double wall_seconds,
                                         const pbmpm_log *log);

/* When the last step ended; and the time that is shown, which pbmpm_sim_advance() may have left up
 * to a step earlier. */
PBMPM_API double pbmpm_sim_time(const pbmpm_sim *sim);
PBMPM_API double pbmpm_sim_now(const pbmpm_sim *sim);
PBMPM_API size_t pbmpm_sim_particle_count(const pbmpm_sim *sim);

/* Copies the particles out in order of id. Each array holds 3 floats a particle, or is NULL. */
PBMPM_API void pbmpm_sim_read(pbmpm_sim *sim, float *positions, float *velocities);

/* ---- Reading and steering a simulation, between steps ---- */

/* Reading changes nothing that later steps depend on. An unknown name or a value out of range is
 * PBMPM_BAD_INPUT, and changes nothing either. */

typedef enum { PBMPM_FIELD, PBMPM_PROBE, PBMPM_DIAGNOSTIC } pbmpm_kind;
typedef enum { PBMPM_FLOAT32, PBMPM_FLOAT64, PBMPM_INT32, PBMPM_INT64 } pbmpm_type;

typedef struct {
    const char *name, *units; /* these last as long as the scene */
    pbmpm_type type;          /* PBMPM_FLOAT64, but for a field */
    int components;           /* of a field, for each particle */
} pbmpm_quantity;

/* Describes the quantity of that kind with this index, or returns false past the last. The fields
 * are "id", "position" and those of output.fields; the rest are named as in run.h5. */
PBMPM_API bool pbmpm_sim_list(const pbmpm_sim *sim, pbmpm_kind kind, size_t index,
                              pbmpm_quantity *quantity);
PBMPM_API pbmpm_status pbmpm_sim_find(const pbmpm_sim *sim, pbmpm_kind kind, const char *name,
                                      const pbmpm_log *log, pbmpm_quantity *quantity);

/* `values` has exactly `bytes`, for a row of the field for each particle, in order of id. */
PBMPM_API pbmpm_status pbmpm_sim_field(pbmpm_sim *sim, const char *name, void *values, size_t bytes,
                                       const pbmpm_log *log);

/* These fill as many of the values as the quantity has components: at most 6, for a stress. */
PBMPM_API pbmpm_status pbmpm_sim_probe(pbmpm_sim *sim, const char *name, double *values,
                                       const pbmpm_log *log);
PBMPM_API pbmpm_status pbmpm_sim_diagnostic(pbmpm_sim *sim, const char *name, double values[3],
                                            const pbmpm_log *log);

typedef struct {
    double position[3];         /* of the shape's centre */
    double rotation[4];         /* from how the scene placed it: a unit quaternion, w first */
    double velocity[3];         /* of that centre */
    double angular_velocity[3]; /* deg/s */
} pbmpm_pose;

PBMPM_API pbmpm_status pbmpm_sim_pose(const pbmpm_sim *sim, const char *collider, pbmpm_pose *pose,
                                      const pbmpm_log *log);

/* Adds a waypoint to the path of a collider whose "motion" is "driven", in place of any at or after
 * `time`. It goes from each to the next at a steady speed, turning the short way, and stays at the
 * last. `position` and `rotation` are as in a pose, or NULL for those of the waypoint before. A
 * time of pbmpm_sim_now() means the end of the coming step. docs/python.md has more. */
PBMPM_API pbmpm_status pbmpm_sim_drive(pbmpm_sim *sim, const char *collider,
                                       const double position[3], const double rotation[4],
                                       double time, const pbmpm_log *log);

/* Sets a force on a free body's centre of mass, and a torque about it, both along the tank's axes.
 * They act from the coming step until the next call. NULL means none. */
PBMPM_API pbmpm_status pbmpm_sim_push(pbmpm_sim *sim, const char *collider, const double force[3],
                                      const double torque[3], const pbmpm_log *log);

/* ---- Run directories ---- */

/* Later releases add members only at the end of the structs in this section. Where the caller
 * owns a struct, its `size` tells the library which members the caller knows. */

typedef struct {
    int64_t step, steps;   /* taken so far, and in the whole run: a forecast, if steps vary */
    int64_t first_step;    /* where this call began: 0, or the checkpoint's step */
    double time, duration; /* simulated seconds */
    double wall_seconds;   /* since first_step */
    size_t particles;
    int64_t frames; /* captured so far */
} pbmpm_progress;

/* Start from `{.size = sizeof(pbmpm_run_options)}`: zero is every other member's default. */
typedef struct {
    size_t size;
    const char *directory; /* made if missing, with its parents */
    const char *backend;   /* as for pbmpm_sim_create() */
    int threads;
    bool resume;              /* go on from the directory's checkpoint, or else from the start */
    bool overwrite;           /* first remove what an earlier run wrote; see docs/files.md */
    const char *command_line; /* recorded in run.h5 */
    /* Called on the calling thread before the first step and after every step. */
    void (*progress)(void *user, const pbmpm_progress *progress);
    void *user;
    /* Once this is non-zero, as a signal handler may make it, the run finishes its step, writes a
     * checkpoint and returns PBMPM_INTERRUPTED. */
    const volatile sig_atomic_t *stop;
} pbmpm_run_options;

/* Runs the scene to its end, and writes the run directory that docs/output.md describes. */
PBMPM_API pbmpm_status pbmpm_run(const pbmpm_scene *scene, const pbmpm_run_options *options,
                                 const pbmpm_log *log);

/* Start from `{.size = sizeof(pbmpm_estimate)}`. */
typedef struct {
    size_t size;
    const char *backend, *instruction_set; /* as chosen for this machine; never freed */
    int threads;
    size_t particles;
    int64_t steps, frames; /* forecasts, if steps vary */
    double memory_bytes;
    double disk_bytes; /* before any compression */
    double seconds;    /* very roughly */
} pbmpm_estimate;

/* What pbmpm_run() would take. Refuses what it would refuse, the directory aside. */
PBMPM_API pbmpm_status pbmpm_run_estimate(const pbmpm_scene *scene, const char *backend,
                                          int threads, const pbmpm_log *log,
                                          pbmpm_estimate *estimate);

typedef enum { PBMPM_TEXT, PBMPM_JSON } pbmpm_format;

/* Describes a run directory, finished or not. The text ends in a newline, and the caller passes it
 * to free(). A directory that holds no readable run is PBMPM_BAD_INPUT. */
PBMPM_API pbmpm_status pbmpm_run_describe(const char *directory, pbmpm_format format,
                                          const pbmpm_log *log, char **text);

typedef struct {
    const char *version;      /* such as "0.1.0" */
    const char *git_revision; /* "unknown" unless built from a clone or an archive of one */
    const char *compiler, *compiler_flags;
} pbmpm_build;

/* This build of the library, as run.h5 records it. */
PBMPM_API const pbmpm_build *pbmpm_version(void);

/* ---- Exports ---- */

enum { PBMPM_LAST_FRAME = -1 };

/* Some of a run's frames, by number. All zeros means every frame. */
typedef struct {
    int64_t first;  /* or PBMPM_LAST_FRAME */
    int64_t end;    /* one past the last; with 0, or more than there are, the run's end */
    int64_t stride; /* 0 means 1 */
} pbmpm_frame_range;

/* Start from `{.size = sizeof(pbmpm_export_options)}`. Past `format`, zero is each member's
 * default. */
typedef struct {
    size_t size;
    const char *source;    /* a run directory, finished or not */
    const char *directory; /* made if missing, with its parents */
    const char *format;    /* "ply", "csv", "usd", "vtkhdf" or "blender" */
    pbmpm_frame_range frames;
    /* Names as in output.fields, or "id". NULL means all of them, or for surfaces the velocity. */
    const char *const *fields;
    size_t field_count;
    bool surface;      /* a surface for each material, in place of the particles */
    double voxel_size; /* of surfaces, in metres */
    int threads;
    bool overwrite; /* first remove the files of an earlier export */
    /* Called on the calling thread after each frame. */
    void (*progress)(void *user, int64_t done, int64_t total);
    void *user;
    /* Once this is non-zero the export finishes its frame and returns PBMPM_INTERRUPTED. */
    const volatile sig_atomic_t *stop;
} pbmpm_export_options;

/* Writes a run in another program's format, as docs/export.md describes. A run that is damaged or
 * not from pbmpm is PBMPM_BAD_INPUT. */
PBMPM_API pbmpm_status pbmpm_export(const pbmpm_export_options *options, const pbmpm_log *log);

/* ---- Benchmarks ---- */

/* Start from `{.size = sizeof(pbmpm_bench_options)}`: zero is every other member's default. */
typedef struct {
    size_t size;
    const char *const *suites; /* none means all */
    size_t suite_count;
    const char *backend; /* as for pbmpm_sim_create() */
    int threads;
    int repeats; /* of each case: 2 to 100, and 5 by default */
    pbmpm_format format;
    bool tiny;                /* cases too small to say anything about speed */
    const pbmpm_scene *scene; /* to time in place of the suites */
    int64_t warm_up_steps;    /* of that scene, which are not timed */
} pbmpm_bench_options;

/* Runs the suites of docs/benchmarks.md, and is PBMPM_FAILED if a case fails. To learn each case's
 * peak memory it resets the system's record of the process's peak. The caller passes the report to
 * free(); it is NULL if there is none. */
PBMPM_API pbmpm_status pbmpm_bench(const pbmpm_bench_options *options, const pbmpm_log *log,
                                   char **text);

/* Compares two files that hold such reports as JSON. The text is as above. */
PBMPM_API pbmpm_status pbmpm_bench_compare(const char *before_path, const char *after_path,
                                           pbmpm_format format, const pbmpm_log *log, char **text);

/* ---- Sweeps ---- */

/* A sweep file, as docs/sweeps.md describes it, whose every variant has been checked. */
typedef struct pbmpm_sweep pbmpm_sweep;

typedef enum { PBMPM_ENGINE_LOCAL, PBMPM_ENGINE_SLURM } pbmpm_engine;

/* Its runs will take `backend`, which is as for pbmpm_sim_create(). For the local engine they must
 * also fit this machine's memory and GPU. */
PBMPM_API pbmpm_status pbmpm_sweep_load_for(const char *path, const char *backend,
                                            pbmpm_engine engine, const pbmpm_log *log,
                                            pbmpm_sweep **sweep);

/* The same, for "auto" and the local engine. */
PBMPM_API pbmpm_status pbmpm_sweep_load(const char *path, const pbmpm_log *log,
                                        pbmpm_sweep **sweep);

/* As pbmpm_sweep_load_for(), from JSON text, whose paths are relative to the working directory. */
PBMPM_API pbmpm_status pbmpm_sweep_parse(const char *text, const char *backend, pbmpm_engine engine,
                                         const pbmpm_log *log, pbmpm_sweep **sweep);
PBMPM_API void pbmpm_sweep_destroy(pbmpm_sweep *sweep);

PBMPM_API size_t pbmpm_sweep_run_count(const pbmpm_sweep *sweep);

/* Lists the runs and their estimates as CSV, which the caller passes to free(). `total` gets the
 * sums of the steps, frames, disk space and time on one thread, and the most particles and memory
 * of any run. */
PBMPM_API pbmpm_status pbmpm_sweep_list(const pbmpm_sweep *sweep, const pbmpm_log *log,
                                        pbmpm_estimate *total, char **text);

/* Start from `{.size = sizeof(pbmpm_sweep_options)}`: zero is every other member's default. */
typedef struct {
    size_t size;
    const char *directory; /* made if missing, with its parents */
    const char *program;   /* the pbmpm command that takes each run; NULL looks in PATH */
    pbmpm_engine engine;
    int jobs; /* the most runs at once */
    bool resume, overwrite;
    bool no_wait; /* return once Slurm has the jobs */
    /* Once this is non-zero the runs stop at a checkpoint, and the sweep is PBMPM_INTERRUPTED. If
     * it is SIGHUP, Slurm's jobs go on. */
    const volatile sig_atomic_t *stop;
} pbmpm_sweep_options;

/* Takes the runs in child processes, so SIGCHLD must not be ignored, and writes the table. It is
 * PBMPM_FAILED if any run is not complete at the end. */
PBMPM_API pbmpm_status pbmpm_sweep_run(const pbmpm_sweep *sweep, const pbmpm_sweep_options *options,
                                       const pbmpm_log *log);

/* Writes the table from what the directory holds, and runs nothing. It fails likewise. */
PBMPM_API pbmpm_status pbmpm_sweep_collect(const pbmpm_sweep *sweep, const char *directory,
                                           const pbmpm_log *log);

/* ---- Pictures ---- */

typedef enum {
    PBMPM_COLLIDERS_AUTO, /* opaque, but for those that would hide the material */
    PBMPM_COLLIDERS_OPAQUE,
    PBMPM_COLLIDERS_GLASS,
    PBMPM_COLLIDERS_NONE,
} pbmpm_collider_style;

/* Start from `{.size = sizeof(pbmpm_render_options)}`: zero is every other member's default.
 * docs/render.md explains them, as the flags of the same names. */
typedef struct {
    size_t size;
    const char *source;    /* a run's directory, or a sweep's */
    const char *directory; /* made if missing, with its parents */
    pbmpm_frame_range frames;
    const int64_t *runs; /* of a sweep; none means all */
    size_t run_count;
    int width, height;
    const double *view;   /* azimuth and elevation, in degrees */
    const double *center; /* x, y and z */
    double zoom;
    const char *color;
    const double *range; /* the low and high ends of the colour bar */
    pbmpm_collider_style colliders;
    bool surface, no_video, overwrite;
    int threads;
    /* Called on the calling thread after each picture. */
    void (*progress)(void *user, int64_t done, int64_t total);
    void *user;
    /* Once this is non-zero no more is drawn, and the result is PBMPM_INTERRUPTED. */
    const volatile sig_atomic_t *stop;
} pbmpm_render_options;

/* Writes a PNG for each frame, and a contact sheet. The video is made by ffmpeg, if that is in
 * PATH, in a child process, so SIGCHLD must not be ignored. */
PBMPM_API pbmpm_status pbmpm_render(const pbmpm_render_options *options, const pbmpm_log *log);

/* ---- Validation ---- */

/* Start from `{.size = sizeof(pbmpm_validate_options)}`: zero is every other member's default. */
typedef struct {
    size_t size;
    const char *const *cases; /* names of cases or of their families; none means all */
    size_t case_count;
    const char *const *overrides; /* for every case's scene, as for pbmpm_scene_load() */
    size_t override_count;
    const char *experiments; /* a folder of measurements; without it their cases are skipped */
    const char *backend;     /* as for pbmpm_sim_create() */
    int threads;
    pbmpm_format format;
    bool list; /* describe the cases and run none */
} pbmpm_validate_options;

/* Runs the built-in cases of docs/validation.md, and is PBMPM_FAILED if any fails other than a
 * known failure. Bad input is refused before the first case runs. The caller passes the report to
 * free(); it is NULL if there is none. */
PBMPM_API pbmpm_status pbmpm_validate(const pbmpm_validate_options *options, const pbmpm_log *log,
                                      char **text);

#ifdef __cplusplus
}
#endif

#endif
