/* Preloaded into a program: refuses and reports its connections, datagrams and name look-ups. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/types.h>

#define AF_UNIX 1
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int refused(const char *what) {
    fprintf(stderr, "NETWORK: %s\n", what);
    errno = EACCES;
    return -1;
}

/* An address starts with its family. The display and the desktop are reached by local sockets. */
int connect(int socket, const unsigned short *address, unsigned length) {
    return *address == AF_UNIX ? REAL(connect)(socket, address, length) : refused("connect");
}

ssize_t sendto(int socket, const void *data, size_t size, int flags, const unsigned short *address,
               unsigned length) {
    if (address && *address != AF_UNIX)
        return refused("sendto");
    return REAL(sendto)(socket, data, size, flags, address, length);
}

int listen(int socket, int backlog) { return refused("listen"); }

int getaddrinfo(const char *name, const char *port, const void *hints, void *found) {
    return refused("getaddrinfo");
}
