/* Makes Atomic converge on any number of threads.
 *
 * A parallel sweep stands only if it provably lowered the dual objective by a fixed multiple of
 * its squared steps, as a serial sweep always does. Otherwise it is undone, all rows are restored,
 * and serial sweeps follow: twice as many after each failure in a row, so little work is wasted.
 * Between sweeps, w holds a copy of the shared weights. */
#ifndef PASSCODE_SAFEGUARD_H
#define PASSCODE_SAFEGUARD_H

#include "solver.h"

/* True if the sweep stands. */
bool keep_or_undo_sweep(Solver *s, double credit, double squared_steps);

/* Counts down the serial sweeps that are owed. */
bool serial_sweep_is_due(Solver *s);

#endif
