// Loaded into an agent whose kernel cannot be told the next pid, as Debian's User-Mode Linux cannot. It uses up as many
// as the agent's argument says, with clones that fail just after they have been given one: a real fork takes milliseconds.
import koffi from 'koffi';

const SYS_CLONE = 56;
/** CLONE_VM, CLONE_FS, CLONE_FILES and CLONE_SIGHAND, so that nothing is copied. */
const SHARE_ALL = 0xf00;
/** With no address to store the descriptor at, this is what fails. */
const CLONE_PIDFD = 0x1000;

const syscall = koffi.load('libc.so.6').func('long syscall(long, long, long, long)');
for (let left = Number(process.argv[2]); left > 0; left--) syscall(SYS_CLONE, SHARE_ALL | CLONE_PIDFD, 0, 0);
