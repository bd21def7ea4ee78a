#include "scene/waves.h"

#include <stdlib.h>

#include "math/random.h"

/* Periodic waves grow to their height in this many periods. */
static const double RAMP_PERIODS = 2;

/* The band of a sea, over its peak's frequency. It has 99% of the energy. */
static const double LOWEST_FREQUENCY = 0.5, HIGHEST_FREQUENCY = 3;

/* A solitary wave starts this many times 1 / k from its crest, where it has 0.2% of its height. */
static const double SOLITARY_LEAD = 3.8;

/* Newton's method on x tanh(x) = y, from Eckart's estimate. */
double wave_number(double frequency, double depth, double gravity) {
    double y = frequency * frequency * depth / gravity, x = y / sqrt(tanh(y));
    for (int round = 0; round < 5; round++) {
        double t = tanh(x);
        x -= (x * t - y) / (t + x * (1 - t * t));
    }
    return x / depth;
}

/* The JONSWAP spectrum's shape, at a frequency over the peak's. */
static double jonswap(double ratio, double gamma) {
    double width = ratio <= 1 ? 0.07 : 0.09;
    return pow(ratio, -5) * exp(-1.25 * pow(ratio, -4)) *
           pow(gamma, exp(-pow((ratio - 1) / width, 2) / 2));
}

/* The harmonics of the repeat, with random phases. The significant height is four times the
 * surface's standard deviation. */
static void fill_spectrum(WaveTrain *train, double first, uint64_t seed) {
    const Waves *keys = train->keys;
    double variance = 0;
    for (size_t n = 0; n < train->count; n++) {
        double frequency = (first + (double)n) / keys->repeat;
        double energy = jonswap(frequency * keys->period, keys->gamma);
        train->components[n] = (WaveComponent){.amplitude = sqrt(2 * energy),
                                               .frequency = 2 * M_PI * frequency,
                                               .phase = 2 * M_PI * random_uniform(seed, n, 3)};
        variance += energy;
    }
    for (size_t n = 0; n < train->count; n++)
        train->components[n].amplitude *= keys->height / (4 * sqrt(variance));
}

void wave_train_set_depth(WaveTrain *train, double depth) {
    double frequency = 2 * M_PI / train->keys->period;
    train->depth = depth;
    train->speed = frequency / wave_number(frequency, depth, train->gravity);
    for (WaveComponent *wave = train->components; wave < train->components + train->count; wave++)
        wave->number = wave_number(wave->frequency, depth, train->gravity);
}

bool wave_train_create(const Scene *scene, double depth, WaveTrain *train) {
    const Waves *keys = &scene->waves;
    double gravity = -scene->gravity.constant[2];
    *train = (WaveTrain){keys, depth, gravity, .speed = sqrt(gravity * (depth + keys->height))};
    if (keys->kind == WAVES_SOLITARY) return true;

    double frequency = 2 * M_PI / keys->period, periods = keys->repeat / keys->period;
    double first = ceil(LOWEST_FREQUENCY * periods);
    bool is_sea = keys->kind == WAVES_JONSWAP;
    train->count = is_sea ? (size_t)(HIGHEST_FREQUENCY * periods - first) : 1;
    train->components = calloc(train->count, sizeof *train->components);
    if (!train->components) return false;
    if (is_sea)
        fill_spectrum(train, first, scene->seed);
    else
        *train->components = (WaveComponent){.amplitude = keys->height / 2, .frequency = frequency};
    wave_train_set_depth(train, depth);
    return true;
}

/* Airy's theory: p / (density g) = eta cosh(k z) / cosh(k depth), and u = p / (density c). Above
 * still water both are as at its surface. */
static void add_component(const WaveTrain *train, const WaveComponent *wave, double surface,
                          double lowest, double spacing, size_t count, double *heads) {
    double k = wave->number, depth = train->depth;
    double top = surface * (1 + train->speed * k / wave->frequency), far = exp(-2 * k * depth);
    for (size_t n = 0; n < count; n++) {
        double z = fmax(lowest + (double)n * spacing, 0);
        double near = z < depth ? exp(k * (z - depth)) : 1;
        if (near > 1e-6) heads[n] += top * (near + far / near) / (1 + far);
    }
}

/* Grimshaw's solitary wave, to the third order in its height over the depth. */
static double solitary_number(double ratio) {
    return sqrt(0.75 * ratio) * (1 - 5 * ratio / 8 + 71 * ratio * ratio / 128);
}

static double solitary_surface(const WaveTrain *train, double ahead) {
    double ratio = train->keys->height / train->depth;
    double t = pow(tanh(solitary_number(ratio) * ahead / train->depth), 2), s = 1 - t;
    return train->keys->height * s * (1 - ratio * t * (0.75 - ratio * (0.625 - 101 * s / 80)));
}

/* The flow under it is Serre's: the vertical velocity and acceleration grow linearly from the bed,
 * and there is no vorticity. Slopes and bends are derivatives along the tank. */
static double solitary_head(const WaveTrain *train, double time, double z) {
    double h = train->depth, c = train->speed, step = h / 100;
    double ahead = SOLITARY_LEAD * h / solitary_number(train->keys->height / h) - c * time;
    double eta = solitary_surface(train, ahead), before = solitary_surface(train, ahead - step),
           after = solitary_surface(train, ahead + step);
    double slope = (after - before) / (2 * step), bend = (after - 2 * eta + before) / (step * step);
    double D = h + eta, through = c * h / D; /* the mean speed of the water, seen from the crest */
    double lift = through * through * (bend - slope * slope / D);    /* of the surface */
    double mean_bend = through / D * (bend - 2 * slope * slope / D); /* of the mean velocity */
    z = fmin(fmax(z, 0), D);
    double u = c - through + (D * D / 6 - z * z / 2) * mean_bend;
    return eta + (lift * (D * D - z * z) / (2 * D) + c * u) / train->gravity;
}

void wave_train_heads(const WaveTrain *train, double time, double lowest, double spacing,
                      size_t count, double *heads) {
    for (size_t n = 0; n < count; n++)
        heads[n] = train->count ? 0 : solitary_head(train, time, lowest + (double)n * spacing);
    if (train->count == 0) return;
    double ramp = (1 - cos(M_PI * fmin(time / (RAMP_PERIODS * train->keys->period), 1))) / 2;
    for (const WaveComponent *wave = train->components; wave < train->components + train->count;
         wave++)
        add_component(train, wave,
                      ramp * wave->amplitude * sin(wave->frequency * time + wave->phase), lowest,
                      spacing, count, heads);
}
