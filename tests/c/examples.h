#ifndef STRIDA_TESTS_C_EXAMPLES_H
#define STRIDA_TESTS_C_EXAMPLES_H

#include <strida/c.h>

/* Aborts if an example gives another result than it states. */
void run_examples(strida_executor* ex);

#endif
