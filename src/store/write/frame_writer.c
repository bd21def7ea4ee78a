#include "store/write/frame_writer.h"

#include "store/write/collider_file.h"
#include "store/write/frame_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* While `busy`, the thread owns the members after it. It reads only rows of the history that are
 * already filled. */
struct FrameWriter {
    Ledger *ledger;
    const char *directory;
    History *history;
    pthread_t thread;
    bool busy;
    Sim *sim;
    FrameFile file;
    ColliderLayers *colliders;
    ColliderFile collider_file;
    int64_t frame;
    Path path; /* being written */
    int error;
};

FrameWriter *frame_writer_create(Ledger *ledger, History *history, ColliderLayers *colliders) {
    FrameWriter *writer = calloc(1, sizeof *writer);
    if (writer)
        *writer = (FrameWriter){.ledger = ledger,
                                .directory = ledger_directory(ledger),
                                .history = history,
                                .file.settings = &history->scene->output,
                                .file.materials = history->scene->materials,
                                .file.material_count = history->scene->material_count,
                                .file.datum = grid_datum(&history->scene->grid),
                                .collider_file.datum = grid_datum(&history->scene->grid),
                                .colliders = colliders};
    return writer;
}

void frame_writer_destroy(FrameWriter *writer) {
    if (!writer) return;
    frame_writer_wait(writer, NULL);
    frame_file_free(&writer->file);
    collider_file_free(&writer->collider_file);
    free(writer);
}

double frame_bytes(const Scene *scene) {
    if (!scene->output.frames) return 0;
    return frame_file_bytes(scene, scene->most_particles);
}

static int save_colliders(FrameWriter *writer, int64_t frame) {
    writer->path = frame_path(writer->directory, COLLIDERS_NAME, frame);
    if (layers_same_since(writer->colliders, frame) == frame)
        return collider_file_save(&writer->collider_file, writer->colliders, frame, writer->ledger,
                                  writer->path.text);
    /* A longer attempt at this run may have had a later time here. */
    return ledger_unlink(writer->ledger, writer->path.text);
}

/* Only frame 0's file is checked for the build that wrote it, so it is replaced last. */
pbmpm_status frame_writer_rebuild_colliders(FrameWriter *writer, const pbmpm_log *log) {
    if (!writer->colliders) return PBMPM_OK;
    Path first = frame_path(writer->directory, COLLIDERS_NAME, 0);
    bool current = collider_file_is_current(first.text);
    int error = 0;
    for (int64_t frame = history_frames(writer->history) - 1; frame >= 0 && !error; frame--) {
        frame = layers_same_since(writer->colliders, frame);
        Path path = frame_path(writer->directory, COLLIDERS_NAME, frame);
        if (!current || access(path.text, F_OK) != 0) error = save_colliders(writer, frame);
    }
    return write_status(writer->path.text, error, log);
}

static void *save(void *argument) {
    FrameWriter *writer = argument;
    pbmpm_unbind_thread();
    writer->error = sim_capture_finish(writer->sim)
                        ? frame_file_save(&writer->file, writer->ledger, writer->path.text)
                        : EIO;
    if (!writer->error && writer->colliders) writer->error = save_colliders(writer, writer->frame);
    return NULL;
}

void frame_writer_start(FrameWriter *writer, Sim *sim, double time) {
    FrameArrays arrays = {0};
    Diagnostics diagnostics;
    if (!writer->file.settings->frames) {
        sim_capture(sim, time, &arrays, &diagnostics);
        history_add_frame(writer->history, sim, &diagnostics);
        return;
    }
    writer->frame = history_frames(writer->history);
    writer->path = frame_path(writer->directory, FRAMES_NAME, writer->frame);
    writer->error = frame_file_prepare(&writer->file, pbmpm_sim_particle_count(sim),
                                       sim_ever_added(sim), time, &arrays);
    writer->sim = sim;
    sim_capture_begin(sim, time, writer->file.datum.at, &arrays, &diagnostics);
    history_add_frame(writer->history, sim, &diagnostics);
    if (writer->error) return;
    int error = pthread_create(&writer->thread, NULL, save, writer);
    writer->busy = !error;
    if (error) writer->error = error;
}

bool frame_writer_is_idle(FrameWriter *writer) {
    if (writer->busy && pthread_tryjoin_np(writer->thread, NULL) == 0) writer->busy = false;
    return !writer->busy;
}

pbmpm_status frame_writer_wait(FrameWriter *writer, const pbmpm_log *log) {
    if (writer->busy) pthread_join(writer->thread, NULL);
    writer->busy = false;
    int error = writer->error;
    writer->error = 0;
    if (error) history_drop_frame(writer->history);
    return write_status(writer->path.text, error, log);
}
