#include "store/checkpoint.h"

#include "base/path.h"
#include "files/replace.h"
#include "store/checksum.h"
#include "store/particle_columns.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Carries the solver's particles to the room reserved for them in the file. */
typedef struct {
    Ledger *ledger;
    Replacement file;
    ParticleColumn columns[PARTICLE_COLUMN_COUNT];
    uint64_t offsets[PARTICLE_COLUMN_COUNT]; /* where each column's next row goes, or 0 */
    size_t held;
    char rows[BATCH_PARTICLES * sizeof(Particle)]; /* of each column in turn */
} Stream;

static char *rows_of(Stream *stream, int column) {
    return stream->rows + BATCH_PARTICLES * stream->columns[column].offset;
}

/* The disk takes each batch while the next is packed. */
static void flush(Stream *stream) {
    for (int c = 0; c < PARTICLE_COLUMN_COUNT; c++) {
        if (!stream->offsets[c]) continue;
        size_t bytes = stream->held * array_row_bytes(&stream->columns[c].array);
        replacement_write(&stream->file, stream->offsets[c], rows_of(stream, c), bytes);
        stream->offsets[c] += bytes;
    }
    if (stream->held == BATCH_PARTICLES)
        sync_file_range(stream->file.descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    stream->held = 0;
}

static bool take_particles(void *user, const Particle *particles, size_t count) {
    Stream *stream = user;
    for (size_t taken = 0; count > 0; particles += taken, count -= taken) {
        taken = count < BATCH_PARTICLES - stream->held ? count : BATCH_PARTICLES - stream->held;
        for (int c = 0; c < PARTICLE_COLUMN_COUNT; c++)
            if (stream->offsets[c])
                column_pack(&stream->columns[c], particles, taken, rows_of(stream, c),
                            stream->held);
        stream->held += taken;
        if (stream->held == BATCH_PARTICLES) flush(stream);
    }
    return !stream->file.error;
}

/* An upper bound: a dataset's header takes under 512 bytes, and the heap of names, which doubles
 * as it grows, under 4 times their length. */
static size_t metadata_bytes(const History *history) {
    enum { GROUPS_AND_ATTRIBUTES = 12288, PER_DATASET = 512, PER_GROUP = 1024 };
    size_t bytes = GROUPS_AND_ATTRIBUTES + (size_t)PARTICLE_COLUMN_COUNT * PER_DATASET;
    for (TableKind kind = 0; kind < TABLE_COUNT; kind++)
        for (size_t c = 0; c < history->tables[kind].column_count; c++)
            bytes += PER_DATASET + 4 * strlen(history->tables[kind].columns[c].array.name);
    bytes += history->tables[TABLE_PARTS].column_count * PER_GROUP;
    return bytes;
}

static void write_state(const Sim *sim, H5MemFile *memfile) {
    StateArray arrays[STATE_ARRAY_COUNT];
    sim_state_arrays(sim, arrays);
    memfile_group(memfile, "/" STATE_GROUP);
    for (const StateArray *state = arrays; state < arrays + STATE_ARRAY_COUNT; state++)
        if (state->count > 0)
            memfile_array(memfile, &(ArraySpec){state->name, state->units, NUMBER_F64, {0}},
                          state->count, state->values, 0);
}

static int build_skeleton(const RunRecord *record, const Sim *sim, H5MemFile *memfile,
                          uint64_t offsets[PARTICLE_COLUMN_COUNT]) {
    memfile_begin(memfile, (H5MemFileLayout){CHECKSUM_BYTES, metadata_bytes(record->history)});
    size_t particles = pbmpm_sim_particle_count(sim);
    record_write(record, FOR_RESUMING, memfile);
    write_state(sim, memfile);
    memfile_group(memfile, PARTICLES_GROUP);
    for (int c = 0; c < PARTICLE_COLUMN_COUNT; c++) {
        if (!column_is_stored(record->history->scene, c)) continue;
        ParticleColumn column = particle_column(c);
        offsets[c] = memfile_reserve(memfile, &column.array, particles);
    }
    return memfile_end(memfile);
}

static int stream_file(Stream *stream, const char *path, const H5MemFile *skeleton,
                       const Sim *sim) {
    Replacement *file = &stream->file;
    replacement_begin(file, stream->ledger, path);
    replacement_write(file, 0, skeleton->bytes, skeleton->size);
    if (!file->error && !sim_export(sim, take_particles, stream) && !file->error)
        file->error = ENOMEM;
    flush(stream);
    if (!file->error && ftruncate(file->descriptor, (off_t)skeleton->file_size) != 0)
        file->error = errno;
    char checksum[CHECKSUM_BYTES];
    if (!file->error) file->error = checksum_compute(file->descriptor, checksum);
    replacement_write(file, 0, checksum, CHECKSUM_BYTES);
    return replacement_finish(file);
}

pbmpm_status checkpoint_write(const char *path, const RunRecord *record, const Sim *sim,
                              const pbmpm_log *log) {
    Stream *stream = calloc(1, sizeof *stream);
    if (!stream) return write_status(path, ENOMEM, log);
    for (int c = 0; c < PARTICLE_COLUMN_COUNT; c++)
        stream->columns[c] = particle_column(c);
    stream->ledger = record->ledger;
    H5MemFile skeleton;
    int error = build_skeleton(record, sim, &skeleton, stream->offsets);
    if (!error) error = stream_file(stream, path, &skeleton, sim);
    memfile_free(&skeleton);
    free(stream);
    return write_status(path, error, log);
}
