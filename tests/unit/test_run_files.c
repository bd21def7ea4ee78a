/* The parts of a run directory that the command line cannot reach. */
#include "files/lock.h"
#include "files/replace.h"
#include "formats/h5_read.h"
#include "store/directory.h"
#include "store/write/frame_file.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "scratch_support.h"

static off_t size_of(const char *path) {
    struct stat entry;
    return stat(path, &entry) == 0 ? entry.st_size : -1;
}

static Ledger *open_ledger(const char *directory) {
    Ledger *ledger = NULL;
    assert_int_equal(make_directory(directory), 0);
    assert_int_equal(ledger_open(directory, &RUN_LEDGER, NULL, &ledger), PBMPM_OK);
    return ledger;
}

static void a_failed_replacement_leaves_the_old_file(void **state) {
    (void)state;
    Ledger *ledger = open_ledger("failed");
    assert_int_equal(replace_file(ledger, "failed/file", "old", 3), 0);
    Replacement file;
    replacement_begin(&file, ledger, "failed/file");
    replacement_write(&file, 0, "newer", 5);
    assert_int_equal(size_of("failed/file"), 3);
    replacement_write(&file, UINT64_MAX - 9, "!", 1);
    assert_int_equal(replacement_finish(&file), EINVAL);
    assert_int_equal(size_of("failed/file"), 3);
    assert_int_equal(size_of("failed/file" PARTIAL_SUFFIX), -1);
    assert_int_equal(replace_file(ledger, "failed/missing/folder/file", "", 0), ENOENT);
    ledger_close(ledger);
}

static void a_ledger_stays_small_however_often_a_file_is_replaced(void **state) {
    (void)state;
    Ledger *ledger = open_ledger("often");
    for (int i = 0; i < 10000; i++)
        assert_int_equal(replace_file_unsynced(ledger, "often/file", &i, sizeof i), 0);
    ledger_close(ledger);
    assert_true(size_of("often/" PRIVATE_PREFIX "run") < 20000);
    ledger = open_ledger("often");
    assert_true(ledger_owns(ledger, "often/file"));
    ledger_close(ledger);
}

/* Renaming a file that is not there leaves what a kill before the rename would. */
static void a_file_stays_owned_through_repeated_kills(void **state) {
    (void)state;
    Ledger *ledger = open_ledger("killed");
    assert_int_equal(replace_file(ledger, "killed/file", "old", 3), 0);
    for (uint32_t attempt = 0; attempt < 3; attempt++) {
        Fingerprint never = {5, attempt};
        assert_int_equal(ledger_place(ledger, "absent", "killed/file", never, true), ENOENT);
        ledger_close(ledger);
        ledger = open_ledger("killed");
        assert_true(ledger_owns(ledger, "killed/file"));
    }
    ledger_close(ledger);
}

static void a_fingerprint_covers_all_of_a_text_and_the_ends_of_a_large_binary(void **state) {
    (void)state;
    enum { SIZE = 3000001 };
    static char bytes[SIZE];
    Ledger *ledger = open_ledger("large");
    for (int binary = 0; binary <= 1; binary++) {
        memset(bytes, binary ? 0 : 'a', SIZE);
        Fingerprint before = fingerprint_of_bytes(bytes, SIZE);
        assert_int_equal(replace_file(ledger, "large/file", bytes, SIZE), 0);
        assert_true(fingerprints_match(fingerprint_of_file("large/file"), before));
        for (size_t at = 0; at < SIZE; at += binary ? SIZE - 1 : 100000) {
            bytes[at] ^= 2;
            assert_false(fingerprints_match(fingerprint_of_bytes(bytes, SIZE), before));
            bytes[at] ^= 2;
        }
    }
    ledger_close(ledger);
}

/* Were HDF5 to stretch its image over them, checkpoints would double a run's memory. */
static void reserved_datasets_take_no_memory(void **state) {
    (void)state;
    const uint64_t rows = 20000000;
    H5MemFile image;
    memfile_begin(&image, (H5MemFileLayout){.user_block = 512, .metadata_bytes = 8192});
    memfile_text_attribute(&image, "note", "text");
    uint64_t first = memfile_reserve(&image, &(ArraySpec){"a", "m", NUMBER_F32, {3}}, rows);
    uint64_t second = memfile_reserve(&image, &(ArraySpec){"b", "s", NUMBER_U8, {0}}, rows);
    assert_int_equal(memfile_end(&image), 0);
    assert_true(image.size <= 16384);
    assert_true(second >= first + 12 * rows && image.file_size >= second + rows);
    memfile_free(&image);
}

static void a_frame_file_follows_a_changing_count(void **state) {
    (void)state;
    static const size_t counts[] = {5, 0, MEMFILE_CHUNK_ROWS * 2 + 1, MEMFILE_CHUNK_ROWS, 5};
    Ledger *ledger = open_ledger(".");
    for (int level = 0; level <= 1; level++) {
        FrameFile frame = {.settings = &(OutputSettings){.compression = level}};
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            size_t count = counts[i];
            FrameArrays arrays;
            assert_int_equal(frame_file_prepare(&frame, count, i, 0.5, &arrays), 0);
            assert_null(arrays.velocity);
            for (size_t p = 0; p < count; p++)
                arrays.id[p] = (int64_t)(p + i);
            assert_int_equal(frame_file_save(&frame, ledger, "./frame.hdf"), 0);

            hid_t file = h5_open("frame.hdf");
            ArraySpec ids = {.name = "VTKHDF/PointData/id", .type = NUMBER_I64};
            ArraySpec offsets = {.name = "VTKHDF/Offsets", .type = NUMBER_I32};
            int64_t id = -1;
            int32_t offset = -1;
            assert_int_equal(h5_count_rows(file, ids.name), count);
            assert_true(h5_read_rows(file, &offsets, count, 1, &offset) &&
                        offset == (int32_t)count);
            if (count > 0)
                assert_true(h5_read_rows(file, &ids, count - 1, 1, &id) &&
                            id == (int64_t)(count - 1 + i));
            H5Fclose(file);
        }
        frame_file_free(&frame);
    }
    ledger_close(ledger);
}

static void a_frame_file_wants_ids_again_once_particles_have_changed_places(void **state) {
    (void)state;
    FrameFile frame = {.settings = &(OutputSettings){0}};
    FrameArrays arrays;
    assert_int_equal(frame_file_prepare(&frame, 5, 5, 0, &arrays), 0);
    assert_non_null(arrays.id);
    assert_int_equal(frame_file_prepare(&frame, 5, 5, 0.1, &arrays), 0);
    assert_null(arrays.id);
    assert_non_null(arrays.position);
    assert_int_equal(frame_file_prepare(&frame, 5, 6, 0.2, &arrays), 0);
    assert_non_null(arrays.id);
    frame_file_free(&frame);
}

static void a_claim_excludes_others_until_it_is_released(void **state) {
    (void)state;
    DirectoryLock *first = NULL, *second = NULL;
    assert_int_equal(directory_claim("a/b/c", false, NULL, &first), PBMPM_OK);
    assert_true(directory_is_claimed("a/b/c"));
    assert_int_equal(directory_claim("a/b/c/", true, NULL, &second), PBMPM_BAD_INPUT);
    directory_release(second);
    assert_true(directory_is_claimed("a/b/c"));
    directory_release(first);
    assert_false(directory_is_claimed("a/b/c"));
    assert_false(path_exists("a"));
}

typedef struct {
    volatile sig_atomic_t stop;
    int calls;
    pbmpm_progress last;
} Watcher;

static void stop_at_step_3(void *user, const pbmpm_progress *progress) {
    Watcher *watcher = user;
    watcher->calls++;
    watcher->last = *progress;
    watcher->stop = progress->step == 3 && progress->first_step == 0;
}

static pbmpm_scene *load_small_scene(void) {
    pbmpm_scene *scene = NULL;
    const char *coarse = "grid.cell_size=0.25";
    assert_int_equal(pbmpm_scene_load(NULL, &coarse, 1, 8, NULL, &scene), PBMPM_OK);
    return scene;
}

static void a_caller_can_watch_stop_and_resume(void **state) {
    (void)state;
    pbmpm_scene *scene = load_small_scene();
    Watcher watcher = {0};
    pbmpm_run_options options = {.size = sizeof options,
                                 .directory = "watched",
                                 .progress = stop_at_step_3,
                                 .user = &watcher,
                                 .stop = &watcher.stop};
    assert_int_equal(pbmpm_run(scene, &options, NULL), PBMPM_INTERRUPTED);
    assert_int_equal(watcher.calls, 4);
    options.resume = true;
    assert_int_equal(pbmpm_run(scene, &options, NULL), PBMPM_OK);
    assert_int_equal(watcher.calls, 4 + 6);
    assert_true(watcher.last.first_step == 3 && watcher.last.time == watcher.last.duration);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 0);
    pbmpm_scene_destroy(scene);
}

static void members_past_the_callers_size_are_left_alone(void **state) {
    (void)state;
    pbmpm_scene *scene = load_small_scene();
    pbmpm_run_options options = {.directory = "older", .backend = "never read"};
    assert_int_equal(pbmpm_run(scene, &options, NULL), PBMPM_BAD_INPUT);
    options.size = offsetof(pbmpm_run_options, backend);
    assert_int_equal(pbmpm_run(scene, &options, NULL), PBMPM_OK);

    pbmpm_estimate estimate = {.size = offsetof(pbmpm_estimate, seconds), .seconds = -1};
    assert_int_equal(pbmpm_run_estimate(scene, NULL, 0, NULL, &estimate), PBMPM_OK);
    assert_true(estimate.seconds == -1 && estimate.steps == 8);
    double disk = (double)(size_of("older/" CHECKPOINT_NAME) + size_of("older/" INDEX_NAME) +
                           estimate.frames *
                               size_of(frame_path("older", FRAMES_NAME, estimate.frames - 1).text));
    assert_true(estimate.disk_bytes > 0.7 * disk && estimate.disk_bytes < 1.3 * disk);
    pbmpm_scene_destroy(scene);

    pbmpm_validate_options validation = {.size = offsetof(pbmpm_validate_options, backend),
                                         .cases = (const char *const[]){"free_fall/open"},
                                         .case_count = 1,
                                         .backend = "never read"};
    char *text = NULL;
    assert_int_equal(pbmpm_validate(&validation, NULL, &text), PBMPM_OK);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_replacement_leaves_the_old_file),
        cmocka_unit_test(a_ledger_stays_small_however_often_a_file_is_replaced),
        cmocka_unit_test(a_file_stays_owned_through_repeated_kills),
        cmocka_unit_test(a_fingerprint_covers_all_of_a_text_and_the_ends_of_a_large_binary),
        cmocka_unit_test(reserved_datasets_take_no_memory),
        cmocka_unit_test(a_frame_file_follows_a_changing_count),
        cmocka_unit_test(a_frame_file_wants_ids_again_once_particles_have_changed_places),
        cmocka_unit_test(a_claim_excludes_others_until_it_is_released),
        cmocka_unit_test(a_caller_can_watch_stop_and_resume),
        cmocka_unit_test(members_past_the_callers_size_are_left_alone),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
