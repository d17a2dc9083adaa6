/* How the rows' squared norms are spread over the features, as a sample of the rows shows it. */
#ifndef PASSCODE_PROFILE_H
#define PASSCODE_PROFILE_H

#include "methods.h"

typedef struct {
    const double *columns; /* as from column_squares, and so in the leader's scratch */
    double *seen;          /* those of the features that are not 0, */
    int64_t count;
    double total; /* and their sum */
} Profile;

/* It is empty after failing the solve. */
Profile sample_profile(const Solve *s, Arena *arena, const ProfileTuning *tuning);

/* A few raw columns can make up nearly all of each row. */
typedef struct {
    double level; /* to which they must be cut, for none to be a large part of the total */
    double share; /* of the total that is then left */
} Levelling;

Levelling level_columns(Profile profile, const ProfileTuning *tuning);

#endif
