/* What Open MPI's configuration and tuning files say of the variables that mpirun passes on. */
#ifndef TRACES_RECORD_MPI_LAUNCHER_FILES_H
#define TRACES_RECORD_MPI_LAUNCHER_FILES_H

#include <stdbool.h>

#define LIST "mca_base_env_list"

typedef struct LauncherFiles {
    bool sets_list;
    char delimiter[2]; /* of that list */
    char *exports;     /* what their -x name, parted by semicolons; null if none. Free it. */
} LauncherFiles;

/* `tuning_paths` are parted by commas, and may be null. */
LauncherFiles launcher_files_read(const char *tuning_paths);

#endif
