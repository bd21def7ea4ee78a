/* The output fields: what a frame may hold of each particle, besides its position and id. */
#ifndef PBMPM_SCENE_FRAME_FIELDS_H
#define PBMPM_SCENE_FRAME_FIELDS_H

/* X(type, name, dimensions, enumerator, units, legend). solver/capture.h computes them. The type is
 * float or int32_t. A float field with a legend can colour a picture, by its value or its norm. */
#define FRAME_FIELDS(X)                                                                        \
    X(float, velocity, [3], FIELD_VELOCITY, "m/s", NULL) /* render/quantity.c has its parts */ \
    X(float, pressure, , FIELD_PRESSURE, "Pa", "pressure (Pa)")                                \
    X(float, density, , FIELD_DENSITY, "kg/m^3", "density (kg/m³)")                            \
    X(float, mass, , FIELD_MASS, "kg", "mass (kg)")                                            \
    X(int32_t, material, , FIELD_MATERIAL, "1", NULL)                                          \
    X(float, stress, [6], FIELD_STRESS, "Pa", "von Mises stress (Pa)")                         \
    X(float, deformation_gradient, [3][3], FIELD_DEFORMATION_GRADIENT, "1", NULL)              \
    X(float, plastic_strain, , FIELD_PLASTIC_STRAIN, "1", "plastic strain")                    \
    X(int32_t, body, , FIELD_BODY, "1", NULL)                                                  \
    X(float, velocity_gradient, [3][3], FIELD_VELOCITY_GRADIENT, "1/s", NULL)                  \
    X(float, plastic_volume, , FIELD_PLASTIC_VOLUME, "1", NULL)                                \
    X(float, dilation, , FIELD_DILATION, "1", NULL)

#define FIELD_ENUMERATOR(type, name, dimensions, field, ...) field,
typedef enum { FRAME_FIELDS(FIELD_ENUMERATOR) FIELD_COUNT } FrameField;

/* Numbers for each particle. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is part of a type
#define FIELD_WIDTH(dimensions) ((int)sizeof(char dimensions))

#endif
