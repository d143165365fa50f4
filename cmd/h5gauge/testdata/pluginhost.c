/* Loads a plugin three times, and unloads it after each. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 0; i < 3; i++) {
        void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
        int (*work)(void) = (int (*)(void))dlsym(plugin, "work");
        printf("call %d\n", work());
        dlclose(plugin);
    }
    return 0;
}
