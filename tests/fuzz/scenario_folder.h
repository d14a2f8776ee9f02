/* Apart from yaml.c, because a suite has a Case of its own. */
#ifndef TESTS_FUZZ_SCENARIO_FOLDER_H
#define TESTS_FUZZ_SCENARIO_FOLDER_H

/* Tells the working folder's scenarios from its other files, as `check FOLDER` does. */
void search_working_folder(void);

#endif
