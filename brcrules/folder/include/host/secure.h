// The bounds-checked memory functions of securec.h.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void* to, size_t capacity, int byte, size_t count)
{
    if (to == nullptr) {
        return EINVAL;
    }
    if (capacity == 0 || count > capacity) {
        return ERANGE;
    }
    std::memset(to, byte, count);
    return EOK;
}

inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count)
{
    if (to == nullptr || from == nullptr) {
        return EINVAL;
    }
    if (capacity == 0 || count > capacity) {
        return ERANGE;
    }
    std::memmove(to, from, count);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count)
{
    return memmove_s(to, capacity, from, count);
}

inline errno_t strcpy_s(char* to, size_t capacity, const char* from)
{
    return memmove_s(to, capacity, from, std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, size_t capacity, const char* from)
{
    const size_t used = std::strlen(to);
    return used < capacity ? strcpy_s(to + used, capacity - used, from) : ERANGE;
}

template <typename... Arguments>
int sprintf_s(char* to, size_t capacity, const char* format, Arguments... arguments)
{
    const int length = std::snprintf(to, capacity, format, arguments...);
    return static_cast<size_t>(length) < capacity ? length : -1;
}

template <typename... Arguments>
int snprintf_s(char* to, size_t capacity, size_t count, const char* format, Arguments... arguments)
{
    return sprintf_s(to, count < capacity ? count + 1 : capacity, format, arguments...);
}
