/*
 * Graphviz runs in a child process: it prints to stderr, exits on some errors, and its font
 * libraries start threads and keep their memory.
 */
#include "viz/render.h"

#include "base/paths.h"
#include "base/process.h"
#include "viz/graphviz/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool lacks_graphviz(Error *error, const char *cause) {
    error_unavailable(error, "%s", cause);
    return error_remedy(error, "install Graphviz (Debian: libgvc6), or write a .dot or .html file");
}

static const GraphvizModule *load_module(Error *error) {
    Pool pool = {0};
    const char *path = module_path(&pool, GRAPHVIZ_MODULE_FILE);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const GraphvizModule *module = library ? dlsym(library, GRAPHVIZ_MODULE_SYMBOL) : NULL;
    if (!module)
        lacks_graphviz(error,
                       pool_format(&pool, "cannot load Graphviz: %s",
                                   path ? dlerror() : GRAPHVIZ_MODULE_FILE " is not installed"));
    pool_free(&pool);
    return module;
}

static _Noreturn void render_in_child(const GraphvizModule *module, const char *dot,
                                      const char *format, int output) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    FILE *stream = fdopen(output, "w");
    if (nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    Rendering result = stream ? module->render(dot, format, stream) : RENDERING_FAILED;
    _exit((int)(stream && fflush(stream) == 0 ? result : RENDERING_FAILED));
}

static size_t copy_all(int input, FILE *stream) {
    char buffer[1 << 14];
    size_t total = 0;
    for (ssize_t count = 0; (count = read(input, buffer, sizeof buffer)) != 0;) {
        if (count < 0 && errno != EINTR)
            break;
        size_t size = count > 0 ? (size_t)count : 0;
        (void)fwrite(buffer, 1, size, stream);
        total += size;
    }
    return total;
}

bool render_dot(const char *dot, const char *format, FILE *stream, Error *error) {
    const GraphvizModule *module = load_module(error);
    int ends[2];
    if (!module)
        return false;
    (void)fflush(NULL);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot start Graphviz: %s", strerror(errno));
    (void)signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the status would be lost */
    pid_t parent = getpid();
    pid_t child = fork();
    int cause = errno;
    if (child == 0) {
        close(ends[0]);
        if (!process_end_with(parent))
            _exit(RENDERING_FAILED);
        render_in_child(module, dot, format, ends[1]);
    }
    close(ends[1]);
    size_t size = copy_all(ends[0], stream);
    close(ends[0]);
    if (child < 0)
        return error_set(error, "cannot start Graphviz: %s", strerror(cause));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == RENDERING_LACKS_PLUGIN)
        return lacks_graphviz(error, "this Graphviz lacks a plugin that the picture needs");
    if (status == 0 && size > 0)
        return true;
    error_set(error, "Graphviz could not draw the picture");
    return error_remedy(error, "write a .dot file, and give it to `dot` to see why");
}
