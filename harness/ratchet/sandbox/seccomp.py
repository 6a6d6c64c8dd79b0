"""The system calls that confined code may make. Every other one fails, so it has no socket, child or signal."""

import errno
import os
import struct

# As name:x86_64:aarch64. Memory; files, which Landlock then judges; waiting; facts about itself; and, last, the calls
# whose arguments `_conditions` limits. What Landlock does not cover (chmod, utime, truncate, xattrs) is left out.
CALLS = """
    brk:12:214 mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 lseek:8:62 close:3:57 dup:32:23
    dup2:33:- dup3:292:24 pipe:22:- pipe2:293:59 fstat:5:80 stat:4:- lstat:6:- newfstatat:262:79 statx:332:291
    statfs:137:43 fstatfs:138:44 access:21:- faccessat:269:48 faccessat2:439:439 readlink:89:- readlinkat:267:78
    getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50 umask:95:166 fsync:74:82 fdatasync:75:83 ftruncate:77:46
    mkdir:83:- mkdirat:258:34 rmdir:84:- unlink:87:- unlinkat:263:35 rename:82:- renameat:264:38 renameat2:316:276
    symlink:88:- symlinkat:266:36
    futex:202:98 nanosleep:35:101 clock_nanosleep:230:115 poll:7:- ppoll:271:73 select:23:- pselect6:270:72
    epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232:- epoll_pwait:281:22 eventfd2:290:19 socketpair:53:199
    sched_yield:24:124 restart_syscall:219:128
    exit:60:93 exit_group:231:94 rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 sigaltstack:131:132
    set_robust_list:273:99 rseq:334:293 getpid:39:172 getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175
    getgid:104:176 getegid:108:177 getrusage:98:165 times:100:153 uname:63:160 sysinfo:99:179 getrandom:318:278
    sched_getaffinity:204:123 getcpu:309:168 clock_gettime:228:113 clock_getres:229:114 gettimeofday:96:169
    time:201:-
    open:2:- openat:257:56 clone:56:220 fcntl:72:25 ioctl:16:29 prctl:157:167 prlimit64:302:261 tgkill:234:131
"""
# By machine: its column above, and the kernel's name for its calling convention.
MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}

LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, REFUSE, UNKNOWN = 0x7FFF0000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
NUMBER, CONVENTION, ARGUMENTS = 0, 4, 16
FIRST_RECENT_CALL = 424
WHOLE, CLONE_THREAD = 0xFFFFFFFF, 0x10000


def _conditions() -> dict[str, tuple[int, int, list[int]]]:
    """Return, for each limited call, the argument that is tested, its bits that count, and their allowed values."""
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    modes = [os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC]
    return {
        "open": (1, os.O_ACCMODE | os.O_TRUNC, modes),
        "openat": (2, os.O_ACCMODE | os.O_TRUNC, modes),
        "clone": (0, CLONE_THREAD, [CLONE_THREAD]),
        "fcntl": (1, WHOLE, [0, 1, 2, 3, 4, 1030]),  # duplicating and flags; F_SETOWN could signal another process
        "ioctl": (1, WHOLE, [0x5421, 0x5450, 0x5451]),  # FIONBIO, FIONCLEX, FIOCLEX
        "prctl": (0, WHOLE, [15]),  # naming a thread
        "prlimit64": (0, WHOLE, [0]),
        "tgkill": (0, WHOLE, [os.getpid()]),
    }


def program(machine: str) -> bytes:
    """Return the filter as classic BPF. A jump says how far to skip if its test holds, and if it does not."""
    column, convention = MACHINES[machine]
    conditions = _conditions()
    code = [(LOAD, 0, 0, CONVENTION), (IF_EQUAL, 1, 0, convention), (RETURN, 0, 0, REFUSE), (LOAD, 0, 0, NUMBER)]
    for call in (entry.split(":") for entry in CALLS.split()):
        verdict = [(RETURN, 0, 0, ALLOW)]
        if call[0] in conditions:
            argument, bits, values = conditions[call[0]]
            tests = [(IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
            loading = [(LOAD, 0, 0, ARGUMENTS + 8 * argument), (AND, 0, 0, bits)]
            verdict = [*loading, *tests, (RETURN, 0, 0, REFUSE), *verdict]
        if call[column] != "-":
            code += [(IF_EQUAL, 0, len(verdict), int(call[column])), *verdict]
    # Told that a recent call such as clone3 does not exist, the C library falls back on one that can be filtered.
    code += [(IF_AT_LEAST, 0, 1, FIRST_RECENT_CALL), (RETURN, 0, 0, UNKNOWN), (RETURN, 0, 0, REFUSE)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)
