/* The stages that split the cells which a thin wall passes through, and find the halves that each
 * node sees. A set of a cell's corners has a bit for each. */
#ifndef PBMPM_MPM_LONG_STEP_SPLIT_STAGES_H
#define PBMPM_MPM_LONG_STEP_SPLIT_STAGES_H

#include "mpm/long_step/gaps.h"

/* Over the middle of a wall's rim the normal tells neither side, so a corner's place counts too. */
#define PLACE_WEIGHT 0.5F

/* Of a set of directions from one of a cell's corners, those that lead to the cell's corners. */
FORMULA truth corners_toward(truth directions, int from) {
    directions >>=
        direction_of(-corner_step(from, 0), -corner_step(from, 1), -corner_step(from, 2));
    return (directions & 3) | (directions >> 1 & 12) | (directions >> 5 & 48) |
           (directions >> 6 & 192);
}

FORMULA truth bit_where(truth condition, int bit) {
    return choose_integer(condition, splat_integer(1 << bit), splat_integer(0));
}

/* The corner that a half grows from. */
typedef struct {
    truth sees;
    real normal[3], place[3];
} Seed;

FORMULA Seed seed_at(const LiquidGrid *grid, Place cell, int corner) {
    Neighbour node = corner_of(grid, cell, corner);
    Seed seed;
    seed.sees = corners_toward(BITS_AT(CONTACT_BITS, node, sees[SIDE_FRONT]), corner);
    FOR_AXES(a) {
        seed.normal[a] = AT(CONTACT, node, normal[a]);
        seed.place[a] = splat((float)corner_step(corner, a));
    }
    return seed;
}

/* Of a set of corners, the one whose normal is least like `normal`. Of those that are nearly equal
 * it is the first. */
FORMULA Seed seed_opposite(const Seed corners[CORNERS], truth set, const real normal[3]) {
    Seed seed = corners[0];
    real least = splat(2);
    for (int k = 0; k < CORNERS; k++) {
        real cosine = real_dot(corners[k].normal, normal);
        truth is_better = has_bit(set, k) & (cosine < least - 0.01F);
        least = choose(is_better, cosine, least);
        seed.sees = choose_integer(is_better, corners[k].sees, seed.sees);
        FOR_AXES(a) {
            seed.normal[a] = choose(is_better, corners[k].normal[a], seed.normal[a]);
            seed.place[a] = choose(is_better, corners[k].place[a], seed.place[a]);
        }
    }
    return seed;
}

/* The seeds are two open corners that do not see each other, on the wall's faces and not its rim. A
 * corner that both see joins the one whose normal is more like its own. */
FORMULA truth second_half(const LiquidGrid *grid, Place cell) {
    Seed corners[CORNERS];
    truth open = splat_integer(0), parted = open, split = open;
    FOR_CORNERS(k) {
        corners[k] = seed_at(grid, cell, k);
        open |= bit_where(AT(CONTACT, corner_of(grid, cell, k), open) > 0.0F, k);
    }
    FOR_CORNERS(k)
        parted |= open & bit_where((open & ~corners[k].sees) != 0, k);
    if (!any_lane(parted != 0)) return split;
    const real any_way[3] = {splat(0), splat(0), splat(0)};
    Seed first = seed_opposite(corners, parted, any_way);
    Seed second = seed_opposite(corners, open & ~first.sees, first.normal);
    first = seed_opposite(corners, open & ~second.sees, second.normal);
    for (int k = 0; k < CORNERS; k++) {
        real likeness = splat(0);
        FOR_AXES(a) {
            real middle = 0.5F * (first.place[a] + second.place[a]);
            likeness += (corners[k].normal[a] + PLACE_WEIGHT * (corners[k].place[a] - middle)) *
                        (second.normal[a] - first.normal[a]);
        }
        split |= bit_where(likeness > 0.0F, k);
    }
    truth seen_by_one = first.sees ^ second.sees;
    return choose_integer(parted != 0, (split & ~seen_by_one) | (second.sees & seen_by_one),
                          splat_integer(0));
}

FORMULA void split_cells(const LiquidGrid *grid, Place place) {
    const SplitCell cell = {place, 0, second_half(grid, place)};
    CONTACT_BITS(place, split) = cell.split;
    if (!any_lane(cell.split != 0)) return;
    flag_row(grid, place, ROW_SPLIT, cell.split != 0);
    truth has_gap = splat_integer(0);
    FOR_CORNERS(k)
        FOR_AXES(a)
            if (!corner_step(k, a)) has_gap |= gap_at_edge(grid, &cell, k, a) > 0.0F;
    CONTACT_BITS(place, split) = cell.split | bit_where(has_gap, GAP_BIT);
}

FORMULA truth open_directions(const LiquidGrid *grid, Place node) {
    truth open = splat_integer(0);
    FOR_AXES(k)
        FOR_AXES(j)
            FOR_AXES(i) {
                Neighbour beside = neighbour_at(grid, node, i - 1, j - 1, k - 1);
                open |=
                    bit_where(AT(CONTACT, beside, open) > 0.0F, direction_of(i - 1, j - 1, k - 1));
            }
    return open;
}

/* Of a set of corners, the first of those that are the fewest edges from `own`. */
FORMULA truth nearest_corner(truth set, int own) {
    int neighbours = 1 << (own ^ 1) | 1 << (own ^ 2) | 1 << (own ^ 4);
    const int within[3] = {0xff & ~(1 << (own ^ 7)), neighbours | 1 << own, 1 << own};
    FOR_AXES(n)
        set = choose_integer((set & within[n]) != 0, set & within[n], set);
    return set & -set;
}

/* A ghost cell is seen as its mirror image is. */
FORMULA truth mirror_cells(const LiquidGrid *grid, Place node, truth seen) {
    const int upper[3] = {0xaaaa, 0xcccc, 0xf0f0};
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!grid->closed[face]) continue;
        int axis = face / 2;
        truth inner = seen & (face % 2 ? ~upper[axis] : upper[axis]);
        truth images = face % 2 ? inner << (1 << axis) : inner >> (1 << axis);
        seen = choose_integer(is_on_wall(grid, node, face), inner | images, seen);
    }
    return seen;
}

/* Of each cell around its node, a side sees the half that has the nearest open corner in its sight.
 */
FORMULA void find_cells_seen(const LiquidGrid *grid, Place place) {
    truth splits[CORNERS], beside_split = splat_integer(0), open = open_directions(grid, place);
    CONTACT_BITS(place, second_corners) = splat_integer(0);
    FOR_CORNERS(k) {
        splits[k] = BITS_AT(CONTACT_BITS, cell_with_corner(grid, place, k), split);
        beside_split |= splits[k] != 0;
        CONTACT_BITS(place, second_corners) |= splits[k] & (1 << k | 1 << GAP_BIT);
    }
    flag_row(grid, place, ROW_BESIDE_SPLIT, beside_split);
    for (int side = 0; side < SIDES; side++) {
        truth sees = CONTACT_BITS(place, sees[side]), seen = splat_integer(0);
        FOR_CORNERS(k) {
            truth corner = nearest_corner(corners_toward(sees & open, k), k);
            int cell = CORNERS - 1 - k;
            seen |= bit_where((corner & ~splits[k]) != 0, cell) |
                    bit_where((corner & splits[k]) != 0, CORNERS + cell);
        }
        CONTACT_BITS(place, cells_seen[side]) =
            choose_integer(beside_split | (sees != (int32_t)SEES_ALL),
                           mirror_cells(grid, place, seen), splat_integer(FIRST_HALVES));
    }
}

#endif
