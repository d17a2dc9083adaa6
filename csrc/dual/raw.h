/* What descent needs for levelled columns, beyond their large kappa. They are nearly parallel, as
 * a year is to the bias, so along their differences kappa dwarfs the loss's curvature and the
 * centre would creep. And their lag fills the gap long after it has ceased to matter. */
#ifndef PASSCODE_RAW_H
#define PASSCODE_RAW_H

#include "linalg/heavy.h"
#include "proximal.h"

typedef struct {
    Proximal *proximal;
    const Heavy *stiffness; /* how their lag answers a move of their weights, within one sweep */
    const Heavy *rooms;     /* for repairs. Both are NULL if no column is levelled */
    bool is_repaired;       /* alpha, which w has yet to follow */
} RawColumns;

/* It may fail the solve. */
RawColumns find_raw_columns(Proximal *proximal, Arena *arena);

/* Moves their centres and weights by this share of the Newton step that would end their lag. */
void step_raw_columns(const RawColumns *raw, double pace);

/* The first comes before a certificate, and the second once that has been judged. */
void repair_if_lagging(RawColumns *raw, Lag lag, const RepairTuning *tuning);
void follow_repair(RawColumns *raw);

#endif
