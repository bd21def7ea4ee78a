#include "sim/waypoints.h"

#include "base/array.h"

bool waypoints_reserve(Waypoints *path, size_t count) {
    while (path->capacity < count)
        if (!array_grow(&path->items, &path->capacity, sizeof(Waypoint))) return false;
    return true;
}

size_t waypoints_before(const Waypoints *path, double time) {
    size_t n;
    FIND_FIRST(n, path->count, path->items[n].time >= time);
    return n;
}

void waypoint_rates(const Waypoint *from, const Waypoint *to, double velocity[3], double spin[3]) {
    rotation_vector(rotation_then(rotation_inverse(from->pose.rotation), to->pose.rotation), spin);
    FOR_AXES(a) {
        velocity[a] = (to->pose.position[a] - from->pose.position[a]) / (to->time - from->time);
        spin[a] /= to->time - from->time;
    }
}

Pose waypoint_toward(const Waypoint *from, const Waypoint *to, double time) {
    Pose pose = from->pose;
    double velocity[3], turn[3];
    waypoint_rates(from, to, velocity, turn);
    FOR_AXES(a) {
        pose.position[a] += (time - from->time) * velocity[a];
        turn[a] *= time - from->time;
    }
    if (vector_length(turn) > 0) pose.rotation = rotation_then(pose.rotation, rotation_about(turn));
    return pose;
}

Pose waypoints_pose(const Waypoints *path, double time) {
    size_t next = waypoints_before(path, time);
    if (next == 0) return path->items[0].pose;
    if (next == path->count) return path->items[next - 1].pose;
    return waypoint_toward(&path->items[next - 1], &path->items[next], time);
}
