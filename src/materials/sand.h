/* Mohr and Coulomb's criterion, with limited dilation, a tension cut-off and softening. For the
 * greatest and least principal stresses, with tension positive:
 *
 *     (1 + sin phi) tau_1 - (1 - sin phi) tau_3 <= 2 c cos phi
 *
 * The flow rule has the dilation angle psi in place of phi. docs/materials.md derives the return.
 */
#ifndef PBMPM_MATERIALS_SAND_H
#define PBMPM_MATERIALS_SAND_H

#include "materials/liquid.h"
#include "materials/solid_law.h"
#include "math/lanes.h"

#define SAND_KEYS(X, ...)                                                                          \
    X(friction_angle, "30", 0, 60, "Mohr and Coulomb's, degrees.", __VA_ARGS__)                    \
    X(cohesion, "0", 0, 1e12, "Shear strength under no normal stress, Pa.", __VA_ARGS__)           \
    X(dilation_angle, OPTIONAL, 0, 60,                                                             \
      "Shear swells it. Degrees; by default half the friction angle.", __VA_ARGS__)                \
    X(dilation_limit, "0.02", 0, 1, "The most that shear adds to its volume, as a share of that.", \
      __VA_ARGS__)                                                                                 \
    X(tensile_strength, OPTIONAL, 0, 1e12, "Pa. By default, the tip of the yield surface.",        \
      __VA_ARGS__)
#define SAND_LOOK .colors = {0xE2B876, 0xA07048, 0x8C8C80, 0xC86040}, .matt = true

/* The residual strength, and the plastic strain at which it is reached. All zeros for none. */
typedef struct {
    double friction_angle, cohesion, plastic_strain;
} Softening;

typedef struct {
    SAND_KEYS(DECLARE_KEY, )
    Softening softening;
} SandKeys;

/* Stresses are over the shear modulus. */
typedef struct {
    float lame;                         /* lambda */
    float friction, cohesion;           /* sin phi, and c cos phi */
    float friction_loss, cohesion_loss; /* of those two, once it has softened */
    float softening_rate;               /* for each unit of plastic strain; 0 for none */
    float dilatancy, dilation_limit;    /* sin psi, and the most that log J gains by it */
    float tensile_strength;             /* infinite if there is no cut-off */
} SandConstants;

static inline double sine_of(double degrees) {
    return sin(degrees * M_PI / 180);
}

static inline SandConstants sand_constants(const SandKeys *keys, LawContext context) {
    const Softening *soft = &keys->softening;
    double mu = context.shear, phi = keys->friction_angle;
    double residual_phi = isnan(soft->friction_angle) ? phi : soft->friction_angle;
    double residual_c = isnan(soft->cohesion) ? keys->cohesion : soft->cohesion;
    double cohesion = keys->cohesion * sine_of(90 - phi) / mu;
    return (SandConstants){
        .lame = (float)(context.bulk / mu - 2.0 / 3),
        .friction = (float)sine_of(phi),
        .cohesion = (float)cohesion,
        .friction_loss = (float)(sine_of(phi) - sine_of(residual_phi)),
        .cohesion_loss = (float)(cohesion - residual_c * sine_of(90 - residual_phi) / mu),
        .softening_rate = soft->plastic_strain > 0 ? (float)(1 / soft->plastic_strain) : 0,
        .dilatancy = (float)sine_of(isnan(keys->dilation_angle) ? phi / 2 : keys->dilation_angle),
        .dilation_limit = (float)log1p(keys->dilation_limit),
        .tensile_strength =
            isnan(keys->tensile_strength) ? INFINITY : (float)(keys->tensile_strength / mu),
    };
}

FORMULA real greatest_of(const real values[3]) {
    return real_max(real_max(values[0], values[1]), values[2]);
}

FORMULA real least_of(const real values[3]) {
    return real_min(real_min(values[0], values[1]), values[2]);
}

/* Expansion past the tip of the yield surface opens gaps between the grains. They must close before
 * pressure or cohesion returns, or shaken sand would swell. */
FORMULA void exchange_gaps(float lame, real friction, real cohesion, real strain[3], real *gaps) {
    real tip = cohesion / real_max((lame + 2.0F / 3) * friction, splat(1e-12F));
    real trial = sum_of(strain), volume = trial + *gaps, elastic = real_min(volume, tip);
    FOR_AXES(i)
        strain[i] = mul_add(elastic - trial, splat(1.0F / 3), strain[i]);
    *gaps = real_min(volume - elastic, splat(MAX_PLASTIC_VOLUME));
}

/* The return is to a face of the pyramid, or to one of its two edges, where the middle strain has
 * met another. The greatest of the three plastic multipliers is the right one, so nothing is sorted
 * and nothing branches. Returns the volume that it adds. */
FORMULA real mohr_coulomb_return(float lame, real friction, real cohesion, real dilatancy,
                                 real strain[3]) {
    real volume = sum_of(strain), most = greatest_of(strain), least = least_of(strain);
    real upper = 0.5F * (volume - least), lower = 0.5F * (volume - most); /* means of pairs */
    real q_most = 1.0F + friction, q_least = 1.0F - friction;
    real b_most = 1.0F + dilatancy, b_least = 1.0F - dilatancy;
    real excess = mul_add(lame * friction, volume, -cohesion);
    real coupling = 2 * lame * friction * dilatancy;
    real pulled = q_most * b_most, pushed = q_least * b_least;
    real face = (excess + q_most * most - q_least * least) / (coupling + pulled + pushed);
    real upper_edge =
        (excess + q_most * upper - q_least * least) / (coupling + 0.5F * pulled + pushed);
    real lower_edge =
        (excess + q_most * most - q_least * lower) / (coupling + pulled + 0.5F * pushed);
    real gamma = real_max(positive_part(face), real_max(upper_edge, lower_edge));
    real low = real_min(mul_add(gamma, b_least, least), mul_add(0.5F * gamma, b_least, lower));
    real high = real_max(mul_add(-gamma, b_most, most), mul_add(-0.5F * gamma, b_most, upper));
    FOR_AXES(i)
        strain[i] = real_min(real_max(strain[i], low), high);
    return 2.0F * gamma * dilatancy;
}

/* Dilation fills any gaps before it presses, so the strain goes that share of the way back to the
 * tip. A pressure would speed up the stretch that opens them. */
FORMULA void dilate_into_gaps(real dilation, real strain[3], real *gaps) {
    real filled = real_min(dilation, *gaps), share = filled / real_max(dilation, splat(1e-30F));
    real tip = (sum_of(strain) + dilation) * (1.0F / 3);
    FOR_AXES(i)
        strain[i] = mul_add(share, tip - strain[i], strain[i]);
    *gaps -= filled;
}

/* Rankine's criterion, with one, two or all three of the principal stresses at the strength.
 * Returns the volume that it takes out. */
FORMULA real cut_off_tension(float lame, float strength, real strain[3]) {
    real volume = sum_of(strain);
    real face = (strength - lame * (volume - greatest_of(strain))) * (1 / (2 + lame));
    real edge = (strength - lame * least_of(strain)) * (1 / (2 + 2 * lame));
    real cap = real_max(real_max(face, edge), splat(strength / (2 + 3 * lame)));
    FOR_AXES(i)
        strain[i] = real_min(strain[i], cap);
    return volume - sum_of(strain);
}

FORMULA void sand_return_map(const SandConstants *sand, const real trial[3],
                             PlasticUpdate *update) {
    real softened = real_min(sand->softening_rate * update->plastic_strain, splat(1));
    real friction = mul_add(softened, splat(-sand->friction_loss), splat(sand->friction));
    real cohesion = where(update->plastic_volume <= 0.0F,
                          mul_add(softened, splat(-sand->cohesion_loss), splat(sand->cohesion)));
    real dilatancy =
        where(update->dilation < sand->dilation_limit, real_min(splat(sand->dilatancy), friction));
    real strain[3] = {trial[0], trial[1], trial[2]};
    exchange_gaps(sand->lame, friction, cohesion, strain, &update->plastic_volume);
    real dilation = mohr_coulomb_return(sand->lame, friction, cohesion, dilatancy, strain);
    dilate_into_gaps(dilation, strain, &update->plastic_volume);
    update->dilation += dilation;
    if (sand->tensile_strength < INFINITY)
        update->plastic_volume += cut_off_tension(sand->lame, sand->tensile_strength, strain);
    FOR_AXES(i)
        update->strain[i] = trial[i] - strain[i];
}

#define FILL_NOISE 0.02F  /* the scatter in volume fraction that irregular particles cause */
#define SURFACE_FILL 0.6F /* the least volume fraction that a particle in a flat surface reads */
#define REPACKING_STRAIN 0.2F /* the plastic strain that corrects the whole error */

/* Returns the gaps with the drift in volume corrected. The grid stops falling grains a cell early,
 * and integrating strain misses the voids that this leaves. So the volume is drawn toward the one
 * that the grid's volume fraction implies. The pull is in proportion to the plastic strain that has
 * `flowed`, and not to time, so that sand at rest stays at rest. Cohesive soil with no gaps has
 * never fallen apart, and is left alone. */
FORMULA real sand_repack(const SandConstants *sand, real gaps, real flowed, real strain,
                         const Neighbourhood *around) {
    real spread = 1.0F / around->fill;
    real error = real_min(spread - 1.0F, splat(MAX_STRAIN)) - strain;
    error -= real_clamp(error, -FILL_NOISE, FILL_NOISE);
    real scattered = positive_part(SURFACE_FILL * spread - 1.0F - strain);
    error = choose(around->submerged, error, negative_part(error) + scattered);
    real share = real_min(flowed * (1 / REPACKING_STRAIN), splat(1));
    if (sand->cohesion > 0) share = where(gaps > 0.0F, share);
    return real_clamp(mul_add(share, error, gaps), 0, MAX_PLASTIC_VOLUME);
}

#endif
