/* The solids in a long step, as their stages see them. docs/solids.md has the equations. Lengths
 * are in cells, times in sub-steps, and masses in cells full of the first material.
 *
 * The back end keeps the particles. A step works on a copy of the solid ones, laid out for its many
 * sub-steps, and each body has nodes of its own:
 *
 *   site     a node of the liquid's grid, as 8 times its row plus its lane
 *   node     one body's node at a site
 *   cell     one body's particles that are nearest to a site, and so share 27 nodes
 *   group    16 cells with about as many particles each, one to a SIMD lane
 *   packet   the k-th particle of each of a group's cells (AoSoA)
 *
 * A cell leaves a share for each of its nodes, and a node adds those up in the order of their
 * directions. So no result depends on how cells are grouped, or on which thread takes them. */
#ifndef PBMPM_MPM_SOLIDS_LAYOUT_H
#define PBMPM_MPM_SOLIDS_LAYOUT_H

#include "materials/particle.h"
#include "materials/solid.h"
#include "math/node_box.h"
#include "math/quads.h"

enum { GROUP_CELLS = 16, PARTICLE_CONTACTS = 3, NO_INDEX = -1 };

typedef float Lanewise[GROUP_CELLS];
typedef int32_t LanewiseInteger[GROUP_CELLS];

/* A solid particle where its back end keeps it. The first of each cell stands for the cell. */
typedef struct {
    char *elements;
    int32_t site;
    uint32_t key, id;   /* the first is twice its body, plus its side of a thin wall */
    int32_t next;       /* in its cell, in order of id */
    int32_t part_count; /* 0 unless it is split for this step */
    int32_t first_part; /* if it is; of a part, its rank among them */

    /* Only of a cell's first. */
    int32_t next_cell; /* at its site, in order of key */
    int32_t population;
    int32_t surfaces; /* how many its particles may touch, up to PARTICLE_CONTACTS */
    int32_t slot;     /* 16 times its group, plus its lane */
} SolidHandle;

/* Starts each step as zeros. */
typedef struct {
    int32_t first_cell; /* one more than its handle's index, or 0 */
    int32_t first_node, node_count;
} SolidSite;

/* Of a row: how many it has, and later the index of its first. */
typedef struct {
    int32_t cells, nodes, sources;
} RowCounts;

/* Starts each step as zeros. */
typedef struct {
    int32_t handles, parts, packets, contact_packets;
} SolidCounts;

typedef struct {
    LanewiseInteger nodes[DIRECTIONS]; /* node 0, which is empty, in a lane with no cell */
    LanewiseInteger cells;             /* their handles, or NO_INDEX */
    int32_t first_packet, depth;
    int32_t first_contact, surfaces; /* it has that many ContactPackets for each packet */
    int32_t padding[GROUP_CELLS - 4];
} CellGroup;

typedef struct {
    Lanewise offset[3];
    Lanewise mass; /* 0 in an empty lane */
    LanewiseInteger material;
    Lanewise gamma[3][3];             /* the gradient of the displacement from where it is stored */
    Lanewise impulse[SYMMETRIC_SIZE]; /* of its stress in the last sub-step */
#define DECLARE_STATE(name, dimensions, ...) Lanewise name dimensions;
    SOLID_STATE(DECLARE_STATE, )
#undef DECLARE_STATE
    Lanewise film_pressure;
    LanewiseInteger handle; /* or NO_INDEX */
} SolidPacket;

/* What a contact is with, as a particle remembers it. Bodies follow the boundaries. */
typedef enum { SURFACE_NOT_SOUGHT, SURFACE_NONE, FIRST_SURFACE } Surface;

/* One contact of each of a packet's particles. A particle's first contacts are the used ones. */
typedef struct {
    LanewiseInteger surface;
    LanewiseInteger mover;   /* the index of a collider that moves, or NO_INDEX */
    LanewiseInteger gauge;   /* that takes its load, or NO_INDEX */
    Lanewise normal[3];      /* n, out of the other surface */
    Lanewise distance;       /* delta, of the particle's centre */
    Lanewise gap, spring[3]; /* g and t */
    Lanewise opening;        /* the speed along n, in the last sub-step */
    Lanewise radius, lever;  /* R, and the length of the arm to the point of contact */
    Lanewise stiffness;      /* 0 if it is not used */
    Lanewise bearing;        /* the pressure that it passes on, for a unit of its stress's moment */
    Lanewise friction;       /* infinite if it sticks */
    Lanewise arm[3];         /* of that point from the boundary's pivot */
} ContactPacket;

/* Beside a ContactPacket, in a scene with several bodies: the other body's 8 nodes around the point
 * of contact. They are node 0 for a boundary. */
typedef struct {
    LanewiseInteger nodes[8];
    Lanewise weights[8]; /* W */
    Quad forces[GROUP_CELLS];
    struct {
        int32_t next;   /* the same node's, or NO_INDEX */
        float response; /* W over that node's mass */
    } links[GROUP_CELLS][8];
} BodyContactPacket;

enum {
    NODE_HELD = 1 << 0,   /* by a wall that sticks, or a nozzle */
    NODE_GAUGED = 1 << 1, /* a wall that stops it has its load read */
    NODE_WET = 1 << 2,    /* it may feel the liquid */
    NODE_LEADS = 1 << 3,  /* of the wet ones at its site, it is the fullest */
};

/* What each sub-step reads of a node. */
typedef struct {
    int32_t first_source, source_count; /* among the indices of shares */
    int32_t first_link;                 /* of the contacts that push on it, or NO_INDEX */
    uint32_t flags;
    float mass;
    int32_t site;
    uint32_t key;   /* four times its body, plus 1 or 2 for a copy that a thin wall hides */
    int32_t holder; /* the face or FACE_COUNT + the nozzle, if it is held */
} SolidNode;

/* The fields of a node's `amounts`: sums of w V0, and of that times J, the friction, and the film's
 * pressure. */
enum { AMOUNT_AT_REST, AMOUNT_NOW, AMOUNT_FRICTION, AMOUNT_FILM, AMOUNTS };

/* Those of its `fills`, which count the mirror images in the tank's walls. */
enum {
    FILL_OF_ALL,    /* at rest, of every body and the colliders */
    FILL_SUBMERGED, /* 1 if that is over half */
    FILL_OF_BODY,   /* its own body's volume fraction */
    FILL_EXCESS,    /* by how much the first is over 1, beyond its noise */
    FILLS,
};

/* Those of its `films`. Both are 0 where there is none. */
enum { FILM_PRESSURE, FILM_PRESENT, FILM_FIELDS };

/* How a node meets the liquid. All but the first are only of one that leads. */
typedef struct {
    float share;         /* sigma */
    float normal[3];     /* of its body's surface, less any part through a wall */
    float coasting[3];   /* the liquid's slip along that, which it keeps on a closed node */
    float shift[3];      /* of the liquid on a closed node, in each sub-step */
    float across, along; /* the shares of the relative motion that a sub-step takes out */
} Wetting;

/* Its pointers are to the back end's memory. */
typedef struct {
    SolidHandle *handles; /* those that the back end has listed, and then those of the parts */
    int32_t listed;
    size_t element_stride, element_count; /* of the first, as in a ParticleView */
    Particle *parts;
    SolidCounts *counts;
    SolidSite *sites;
    RowCounts *rows;
    int32_t *cells; /* their handles, in the order of their sites */
    int32_t cell_count, chunk_cells;

    CellGroup *groups;
    SolidPacket *packets;
    ContactPacket *contacts;
    BodyContactPacket *body_contacts; /* NULL with one body */
    Quad *shares;                     /* by group, direction and lane */

    SolidNode *nodes;
    int32_t *sources;
    Quad *velocities, *travels, *amounts, *fills; /* by node */
    Wetting *wettings;                            /* these two likewise, or NULL with no liquid */
    Quad *films;
} SolidGrid;

#endif
