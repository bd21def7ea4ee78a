#include "scene_file/assets.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/json.h"
#include "formats/mesh/mesh_file.h"
#include "formats/png_file.h"
#include "formats/points/point_file.h"
#include "formats/raster/survey_file.h"

enum { MAX_FILES = 256, MAX_FILE_BYTES = 1 << 30, MAX_DECODED_BYTES = 1 << 30 };

struct SceneFile {
    Asset asset;
    AssetKind kind;
    bool valid;
    SceneFile *next;
};

/* The reading of a file, and of any others that it names. Their bytes share a limit and a hash. */
typedef struct {
    Companions companions;
    const SceneSource *source;
    const char *path;
    SHA2_CTX hash;
    size_t bytes;
} Reading;

/* These return NULL or false with a clause in `fault`, or with none if memory ran out. */

static char *fail_with(int error, ShortString *fault) {
    *fault =
        error == ENOMEM ? (ShortString){""} : short_string("cannot be read: %s", strerror(error));
    return NULL;
}

static char *read_stream(FILE *stream, size_t limit, size_t *size, ShortString *fault) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0) return fail_with(errno, fault);
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit) {
        *fault = S_ISREG(status.st_mode)
                     ? short_string("is larger than the limit of %d MiB; simplify it",
                                    MAX_FILE_BYTES >> 20)
                     : short_string("is not an ordinary file");
        return NULL;
    }
    char *bytes = malloc((size_t)status.st_size + 1);
    if (!bytes) return fail_with(ENOMEM, fault);
    *size = fread(bytes, 1, (size_t)status.st_size, stream);
    if (!ferror(stream)) return bytes;
    fail_with(errno, fault);
    free(bytes);
    return NULL;
}

static char *read_from_disk(Reading *reading, const char *path, size_t *size, ShortString *fault) {
    if (!reading->source->directory) return fail_with(ENOENT, fault);
    /* Opening a named pipe would otherwise wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return fail_with(errno, fault);
    FILE *stream = fdopen(descriptor, "rb");
    if (!stream) {
        close(descriptor);
        return fail_with(ENOMEM, fault);
    }
    char *bytes = read_stream(stream, MAX_FILE_BYTES - reading->bytes, size, fault);
    fclose(stream);
    if (!bytes) return NULL;
    reading->bytes += *size;
    SHA256Update(&reading->hash, (const uint8_t *)bytes, *size);
    return bytes;
}

static char *read_companion(Companions *companions, const char *name, size_t *size,
                            ShortString *fault) {
    Reading *reading = (Reading *)companions;
    const char *slash = strrchr(reading->path, '/');
    char *path = NULL, *bytes = NULL;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - reading->path) : 0, reading->path,
                 name) >= 0) {
        bytes = read_from_disk(reading, path, size, fault);
        free(path);
    }
    if (!bytes && !*fault->text) *fault = short_string("does not fit in memory");
    return bytes;
}

static bool decode(Reading *reading, SceneFile *file, const void *bytes, size_t size,
                   ShortString *fault) {
    Asset *asset = &file->asset;
    if (size == 0) {
        *fault = short_string("is empty; export it again");
        return false;
    }
    if (file->kind == ASSET_MESH)
        return mesh_file_read(asset->path, bytes, size, &reading->companions, &asset->mesh, fault);
    if (file->kind == ASSET_POINTS)
        return point_file_read(asset->path, bytes, size, POINTS_FINITE, &asset->points, fault);
    if (file->kind == ASSET_TERRAIN && is_survey_file(asset->path))
        return survey_file_read(asset->path, bytes, size, &asset->survey, fault);
    if (png_file_read(bytes, size, &asset->picture, fault)) return true;
    if (file->kind == ASSET_TERRAIN && !has_extension(asset->path, "png"))
        *fault = short_string("does not end in .tif, .tiff, .asc, .xyz, .csv, .txt, .ply or .png; "
                              "export it as one of those");
    return false;
}

static bool decode_from_disk(Reading *reading, SceneFile *file, ShortString *fault) {
    const char *path = reading->path;
    if (valid_utf8_length(path, strlen(path)) < strlen(path)) {
        *fault =
            short_string("has a path that is not UTF-8, which a scene cannot record; rename it");
        return false;
    }
    size_t size = 0;
    char *bytes = read_from_disk(reading, path, &size, fault);
    if (!bytes && strstr(fault->text, strerror(ENOENT)))
        *fault = short_string("%s; paths are relative to the scene file", fault->text);
    bool valid = bytes && decode(reading, file, bytes, size, fault);
    free(bytes);
    return valid;
}

/* A link in the last name is not followed, as it is that name's extension that gives the format. */
static char *full_path(const char *directory, const char *name) {
    char *joined = NULL, *full = NULL;
    if (name[0] == '/') directory = "";
    if (asprintf(&joined, "%s/%s", directory, name + (name[0] == '/')) < 0) return NULL;
    char *slash = strrchr(joined, '/');
    *slash = '\0';
    char *folder = realpath(joined, NULL);
    if (asprintf(&full, "%s/%s", folder ? folder : joined, slash + 1) < 0) full = NULL;
    free(folder);
    free(joined);
    return full;
}

static const MemoryFile *find_in_memory(const SceneSource *source, const char *name) {
    for (size_t i = 0; i < source->file_count; i++)
        if (strcmp(source->files[i].name, name) == 0) return &source->files[i];
    return NULL;
}

static bool load(SceneFiles *files, SceneFile *file, const MemoryFile *memory, ShortString *fault) {
    if (files->count > MAX_FILES || files->decoded_bytes > MAX_DECODED_BYTES) {
        *fault = short_string(
            "takes the scene past the limit of %d files, or %d MiB of what they hold; use fewer",
            MAX_FILES, MAX_DECODED_BYTES >> 20);
        return false;
    }
    Asset *asset = &file->asset;
    Reading reading = {
        .companions = {read_companion}, .source = files->source, .path = asset->path};
    SHA256Init(&reading.hash);
    if (memory) SHA256Update(&reading.hash, memory->bytes, memory->size);
    bool valid = memory ? decode(&reading, file, memory->bytes, memory->size, fault)
                        : decode_from_disk(&reading, file, fault);
    SHA256End(&reading.hash, asset->sha256);
    size_t pixels = (size_t)asset->picture.width * (size_t)asset->picture.height;
    files->decoded_bytes +=
        asset->mesh.triangles.count * sizeof(Triangle) + pixels * sizeof *asset->picture.pixels +
        raster_size(&asset->survey.raster) * sizeof(float) +
        point_list_bytes(&asset->survey.points) + point_list_bytes(&asset->points);
    return valid;
}

static const Asset *read_asset(AssetReader *reader, const char *name, AssetKind kind,
                               const char *place, Report *report) {
    SceneFiles *files = (SceneFiles *)reader;
    if (files->count > MAX_FILES) return NULL;
    const char *directory = files->source->directory;
    const MemoryFile *memory = find_in_memory(files->source, name);
    char *path = memory || !directory ? strdup(name) : full_path(directory, name);
    if (!path) return report_allocation(report, NULL);
    SceneFile *file = files->first;
    while (file && (file->kind != kind || strcmp(file->asset.path, path) != 0))
        file = file->next;
    if (file) {
        free(path);
        return file->valid ? &file->asset : NULL;
    }

    file = report_allocation(report, malloc(sizeof *file));
    if (!file) {
        free(path);
        return NULL;
    }
    *file = (SceneFile){.asset.path = path, .kind = kind, .next = files->first};
    files->first = file;
    files->count++;
    ShortString fault = {""};
    file->valid = load(files, file, memory, &fault);
    if (file->valid) return &file->asset;
    if (!fault.text[0]) return report_allocation(report, NULL);
    report_fault(report, "%s.file: %s %s", place, path_excerpt(path).text, fault.text);
    return NULL;
}

SceneFiles scene_files_of(const SceneSource *source) {
    return (SceneFiles){.reader = {read_asset}, .source = source};
}

void scene_files_release(SceneFiles *files) {
    while (files->first) {
        SceneFile *file = files->first;
        files->first = file->next;
        free(file->asset.path);
        free(file->asset.mesh.triangles.items);
        survey_release(&file->asset.survey);
        point_list_release(&file->asset.points);
        free(file->asset.picture.pixels);
        free(file);
    }
}
