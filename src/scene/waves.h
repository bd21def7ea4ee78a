/* The waves that a wall sends in, as they would be there if nothing came back. SI units. */
#ifndef PBMPM_SCENE_WAVES_H
#define PBMPM_SCENE_WAVES_H

#include "scene/scene.h"

/* One linear wave, whose surface is amplitude * sin(frequency t + phase). */
typedef struct {
    double amplitude, frequency, phase; /* in radians */
    double number;                      /* k */
} WaveComponent;

typedef struct {
    const Waves *keys;
    double depth, gravity;
    double speed; /* of the crests; in a sea, of those at its peak */
    WaveComponent *components;
    size_t count; /* 0 for a solitary wave */
} WaveTrain;

/* The root k of frequency^2 = g k tanh(k depth). */
double wave_number(double frequency, double depth, double gravity);

/* In water of some depth. Returns false if memory runs out. Free the components either way. */
bool wave_train_create(const Scene *scene, double depth, WaveTrain *train);

/* Of regular waves or a sea. */
void wave_train_set_depth(WaveTrain *train, double depth);

/* (p / density + speed u) / g, where p is the pressure above that of still water and u the velocity
 * into the tank: the characteristic that travels with the waves. Gives it in `heads`, at `count`
 * heights over the bed that rise from `lowest` by `spacing`. */
void wave_train_heads(const WaveTrain *train, double time, double lowest, double spacing,
                      size_t count, double *heads);

#endif
