/* PNG files, terrain and painted levels, against theory and brute force. */
#include "geometry_support.h"

#include "geometry/terrain/raster.h"

#include <png.h>

#include "formats/png_file.h"

static ShortString fault;

typedef struct {
    char *bytes;
    size_t size;
} File;

/* Five pixels by three, whose bytes count up in steps of 7. It claims a gamma, which must not
 * count. */
static File make_png(int colour_type, int depth, int interlace) {
    File file;
    FILE *stream = open_memstream(&file.bytes, &file.size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_IHDR(png, info, 5, 3, depth, colour_type, interlace, 0, 0);
    png_set_gAMA(png, info, 0.45455);
    if (colour_type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{0, 0, 255}, {255, 0, 0}}, 2);
        png_set_tRNS(png, info, (png_byte[]){0}, 1, NULL);
    }
    png_byte bytes[3][40];
    for (int i = 0; i < 120; i++)
        bytes[i / 40][i % 40] = (png_byte)(7 * i);
    png_write_info(png, info);
    png_write_image(png, (png_bytep[]){bytes[0], bytes[1], bytes[2]});
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    return file;
}

static void every_kind_of_png_gives_its_stored_values(void **state) {
    (void)state;
    /* The second row begins with the bytes 24, 31, 38 and 45. */
    const struct {
        int colour_type, depth;
        uint16_t pixel[4];
    } cases[] = {
        {PNG_COLOR_TYPE_GRAY, 8, {24 * 257, 24 * 257, 24 * 257, 65535}},
        {PNG_COLOR_TYPE_GRAY, 16, {24 * 256 + 31, 24 * 256 + 31, 24 * 256 + 31, 65535}},
        {PNG_COLOR_TYPE_GRAY, 4, {4369, 4369, 4369, 65535}},
        {PNG_COLOR_TYPE_RGB_ALPHA, 8, {24 * 257, 31 * 257, 38 * 257, 45 * 257}},
        {PNG_COLOR_TYPE_PALETTE, 1, {0, 0, 65535, 0}},
    };
    for (int i = 0; i < 10; i++) {
        File file = make_png(cases[i / 2].colour_type, cases[i / 2].depth, i % 2);
        Picture picture;
        assert_true(png_file_read(file.bytes, file.size, &picture, &fault));
        assert_true(picture.width == 5 && picture.height == 3);
        assert_memory_equal(picture.pixels[5], cases[i / 2].pixel, sizeof cases->pixel);
        free(picture.pixels);
        free(file.bytes);
    }
}

static void a_damaged_png_is_refused(void **state) {
    (void)state;
    File file = make_png(PNG_COLOR_TYPE_GRAY, 16, 0);
    for (size_t at = 0; at < file.size; at++) {
        Picture picture;
        assert_false(png_file_read(file.bytes, at, &picture, &fault));
        assert_non_null(strstr(fault.text, "damaged"));
        file.bytes[at] ^= 0x40;
        if (png_file_read(file.bytes, file.size, &picture, &fault))
            assert_int_equal(picture.pixels[5][0], 24 * 256 + 31);
        free(picture.pixels);
        file.bytes[at] ^= 0x40;
    }
    free(file.bytes);
}

static Picture blank(int width, int height) {
    Picture picture = {width, height, calloc((size_t)width * height, sizeof(uint16_t[4]))};
    assert_non_null(picture.pixels);
    return picture;
}

static void set_pixel(Picture *picture, int index, const double colour[3]) {
    FOR_AXES(c)
        picture->pixels[index][c] = (uint16_t)lround(colour[c] * PICTURE_WHITE);
    picture->pixels[index][3] = PICTURE_WHITE;
}

static ShapeStatus gray_terrain(const Picture *picture, const PictureBox *box, Shape *shape) {
    Raster raster;
    assert_true(raster_of_picture(picture, ENCODING_GRAY, &raster));
    RasterWindow window = raster_whole(&raster, 0, GRAY_WHITE);
    ShapeStatus status = shape_heightmap(&window, box, shape);
    free(raster.heights);
    return status;
}

static void a_ramp_is_a_plane(void **state) {
    (void)state;
    const int sides[] = {2, 17, 300};
    for (int i = 0; i < 3; i++) {
        int side = sides[i];
        Picture picture = blank(side, side);
        for (int n = 0; n < side * side; n++) {
            int row = n / side;
            double height = (0.25 * (n % side) + 0.75 * (side - 1 - row)) / (side - 1);
            set_pixel(&picture, n, XYZ(height, height, height));
        }
        PictureBox frame = {
            {1, 2, 3}, {2, 2, 4}, .continued = {true, true, true, false}, .cell_size = 0.1};
        Shape terrain, plane = upright(SHAPE_PLANE, frame.center, ZERO);
        shape_aim(&plane, XYZ(-0.5, -1.5, 1));
        assert_int_equal(gray_terrain(&picture, &frame, &terrain), SHAPE_MADE);
        for (int trial = 0; trial < 2000; trial++) {
            double point[3];
            random_point(trial, 0, 0.4, point);
            vector_advance(point, 1, frame.center, point);
            assert_sampled(shape_distance(&terrain, point), shape_distance(&plane, point), 0.1,
                           0.01);
        }
        assert_true(shape_distance(&terrain, XYZ(-50, 2, -50)) < -0.9);
        assert_true(shape_distance(&terrain, XYZ(2, 2, 2)) < -0.3);
        assert_near(shape_distance(&terrain, XYZ(1, 3.2, 2)), 0.2, 1e-9);
        assert_true(shape_distance(&terrain, XYZ(1, 2, 50)) > 40);
        shape_release(&terrain);
        free(picture.pixels);
    }
}

/* Cliffs and pits, a pixel apart. */
static void rough_terrain_has_true_distances(void **state) {
    (void)state;
    enum { SIDE = 7 };
    Picture picture = blank(SIDE, SIDE);
    double nodes[SIDE * SIDE][3];
    for (int n = 0; n < SIDE * SIDE; n++) {
        int row = n / SIDE;
        double height = round(4 * random_uniform(1, n, 0)) / 4;
        set_pixel(&picture, n, XYZ(height, height, height));
        memcpy(nodes[n], XYZ(2 * (n % SIDE) - 6, 6 - 2 * row, 8 * height - 4), sizeof nodes[n]);
    }
    PictureBox frame = {.size = {12, 12, 8}, .continued = {true, true, true, true}, .cell_size = 1};
    Shape terrain;
    assert_int_equal(gray_terrain(&picture, &frame, &terrain), SHAPE_MADE);
    for (int trial = 0; trial < 5000; trial++) {
        double point[3], arm[3], squared = INFINITY, sign = 1;
        random_point(trial, 0, 6, point);
        for (int n = 0; n < 2 * SIDE * (SIDE - 1); n++) {
            int top = n / 2,
                corners[3] = {top + SIDE, n % 2 ? top + 1 : top + SIDE + 1, n % 2 ? top : top + 1};
            if (top % SIDE == SIDE - 1) continue;
            Triangle triangle;
            FOR_AXES(c)
                memcpy(triangle.corners[c], nodes[corners[c]], sizeof nodes[0]);
            triangle_is_nearer(&triangle, point, &squared, arm);
            if (isfinite(triangle_cast(&triangle, point, XYZ(0, 0, 1), 1e-6))) sign = -1;
        }
        assert_sampled(shape_distance(&terrain, point), sign * sqrt(squared), 1, 0.12);
        if (trial < 500) assert_expels(&terrain, point, 0.1);
        if (trial < 100) assert_batches_agree(&terrain, trial, 30);
    }
    shape_release(&terrain);
    free(picture.pixels);
}

/* Pixels are 1 across and 0.5 high, over the x and z of a box around the origin. */
static double brute_level_distance(const Paint paints[48], Paint paint, const double point[3]) {
    double nearest[2] = {INFINITY, INFINITY};
    for (int n = 0; n < 48; n++) {
        int row = n / 8;
        Shape pixel = upright(SHAPE_BOX, XYZ(n % 8 - 3.5, 0, 1.25 - 0.5 * row), XYZ(1, 99, 0.5));
        nearest[paints[n] == paint] =
            fmin(nearest[paints[n] == paint], fmax(0, shape_distance(&pixel, point)));
    }
    return nearest[true] - nearest[false];
}

static void a_level_has_the_distances_of_its_pixels(void **state) {
    (void)state;
    const double colours[][3] = {
        {0.6, 0.6, 0.6}, {0.4, 0.4, 0.4}, {0.2, 0.4, 0.9}, {0.8, 0.1, 0.2}};
    Picture picture = blank(8, 6);
    Paint paints[48];
    for (int n = 0; n < 48; n++) {
        paints[n] = random_bits(3, n) % PAINT_COUNT;
        if (paints[n] != PAINT_NOTHING || n % 2) set_pixel(&picture, n, colours[paints[n]]);
    }
    PictureBox frame = {
        .size = {8, 2, 3}, .continued = {true, true, true, true, true, true}, .cell_size = 0.25};
    for (Paint paint = PAINT_SOLID; paint < PAINT_COUNT; paint++) {
        Shape level;
        assert_int_equal(shape_image(&picture, &frame, 1, paint, &level), SHAPE_MADE);
        for (int trial = 0; trial < 3000; trial++) {
            double point[3];
            random_point(trial, 0, 4, point);
            assert_bounds_hold(&level, point, 0);
            point[2] *= 1.5 / 4;
            assert_near(shape_distance(&level, point), brute_level_distance(paints, paint, point),
                        0.035);
            if (trial < 100) assert_spans_match_distances(&level, trial, 4, 0.04);
        }
        shape_release(&level);
    }
    free(picture.pixels);
}

static void a_fine_level_is_extruded_along_any_axis(void **state) {
    (void)state;
    Picture picture = blank(200, 200);
    for (int n = 0; n < 200 * 100; n++)
        if (n % 200 >= 150) set_pixel(&picture, n, XYZ(0, 0, 1));
    const double centres[][3] = {{0, 3, 2}, {3, 0, 2}, {3, 2, 0}},
                 sizes[][3] = {{8, 2, 4}, {2, 8, 4}, {2, 4, 8}};
    PictureBox frame = {.size = {8, 8, 8}, .cell_size = 1};
    for (int axis = 0; axis < 3; axis++) {
        Shape level, box = upright(SHAPE_BOX, centres[axis], sizes[axis]);
        assert_int_equal(shape_image(&picture, &frame, axis, PAINT_DRAIN, &level), SHAPE_EMPTY);
        assert_int_equal(shape_image(&picture, &frame, axis, PAINT_LIQUID, &level), SHAPE_MADE);
        assert_same_mass(&level, &box, 0.01);
        for (int trial = 0; trial < 1000; trial++) {
            double point[3];
            random_point(trial, 0, 8, point);
            double exact = shape_distance(&box, point);
            assert_sampled(shape_distance(&level, point), exact, 1, 0.07);
        }
        shape_release(&level);
    }
    Shape shape;
    frame.cell_size = 1e-3;
    assert_int_equal(shape_image(&picture, &frame, 1, PAINT_LIQUID, &shape), SHAPE_TOO_DETAILED);
    assert_int_equal(gray_terrain(&picture, &frame, &shape), SHAPE_TOO_DETAILED);
    free(picture.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_png_gives_its_stored_values),
        cmocka_unit_test(a_damaged_png_is_refused),
        cmocka_unit_test(a_ramp_is_a_plane),
        cmocka_unit_test(rough_terrain_has_true_distances),
        cmocka_unit_test(a_level_has_the_distances_of_its_pixels),
        cmocka_unit_test(a_fine_level_is_extruded_along_any_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
