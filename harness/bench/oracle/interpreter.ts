// Runs a program one call at a time. This is the lock, so the oracle and the real workers both use it.
import type { Answer, Block, Call, Instruction, Jump, Program, StatTest } from './program.ts';
import type { FileFacts, System } from './system.ts';

/** All that a contender remembers. */
export interface Machine {
  mark: string;
  phase: 'acquire' | 'hold' | 'release' | 'rest' | 'thrown';
  block: number;
  line: number;
  seen: string;
  isOpen: boolean;
  /** Of the open file, and forgotten when that is closed, since the number may then be used again. */
  inode?: number;
  /** The phase that it enters once it has closed its file. */
  leavingFor?: 'rest' | 'thrown';
}

const MARK_SIGN = '~';

function parseMark(mark: string): { id: string; pid: number } {
  const [, id = '', pid = ''] = mark.split(MARK_SIGN);
  return { id, pid: Number(pid) };
}

function compareMarks(first: string, second: string): number {
  const [a, b] = [parseMark(first), parseMark(second)];
  return a.id === b.id ? a.pid - b.pid : a.id < b.id ? -1 : 1;
}

export function isRunning({ phase }: Machine): boolean {
  return phase === 'acquire' || phase === 'release';
}

function blocksOf(program: Program, { phase }: Machine): Block[] {
  return phase === 'acquire' ? program.acquire : program.release;
}

function jump(machine: Machine, to: Jump): void {
  if (to === 'on') machine.line++;
  else if (to === 'out') Object.assign(machine, { block: machine.block + 1, line: 0 });
  else if (to === 'win' && machine.phase === 'acquire') Object.assign(machine, { phase: 'hold', block: 0, line: 0 });
  else {
    const end = to === 'throw' ? 'thrown' : 'rest';
    Object.assign(machine, { block: 0, line: 0, seen: '' }, machine.isOpen ? { leavingFor: end } : { phase: end });
  }
}

function lacksOperand(call: Call, { isOpen, seen }: Machine): boolean {
  if (call.op === 'probe') return !parseMark(seen).pid;
  if (!('path' in call)) return !isOpen;
  return seen === '' && (call.path.includes('{seen}') || ('from' in call && call.from.includes('{seen}')));
}

/** Goes on to the next call, or to the end of the phase. */
function settle(program: Program, machine: Machine): void {
  while (isRunning(machine) && !machine.leavingFor) {
    const block = blocksOf(program, machine)[machine.block];
    const instruction = block?.[machine.line];
    if (!instruction) jump(machine, block ? 'out' : 'win');
    else if (lacksOperand(instruction.call, machine)) jump(machine, instruction.fails);
    else return;
  }
}

/** The sizes and link counts of folders differ between filesystems, so only those of files are used. */
function passes(facts: FileFacts | undefined, test: StatTest, { inode }: Machine): boolean | undefined {
  if (!facts) return undefined;
  if (test === 'empty') return facts.isFile && facts.isEmpty;
  if (test === 'twice') return facts.isFile && facts.links === 2;
  if (test === 'opened') return facts.inode === inode;
  return test === 'exists' || facts.isOld();
}

function see(machine: Machine, text: string | undefined): boolean | undefined {
  machine.seen = text?.startsWith(MARK_SIGN) ? text : '';
  return text === undefined ? undefined : text === machine.mark;
}

/** Undefined if the call fails. */
function ask(call: Call, machine: Machine, system: System): boolean | undefined {
  const fill = (path: string): string => path.replaceAll('{me}', machine.mark).replaceAll('{seen}', machine.seen);
  switch (call.op) {
    case 'mkdir':
    case 'rmdir':
    case 'unlink':
    case 'touch':
      return system[call.op](fill(call.path)) || undefined;
    case 'rename':
    case 'link':
    case 'symlink':
      return system[call.op](fill(call.from), fill(call.path)) || undefined;
    case 'stat':
    case 'lstat':
      return passes(system[call.op](fill(call.path)), call.test, machine);
    case 'fstat': {
      const facts = system.fstat();
      machine.inode = facts?.inode;
      return passes(facts, call.test, machine);
    }
    case 'list': {
      const names = system.list(fill(call.path));
      const marks = names?.filter((name) => name.startsWith(MARK_SIGN)).sort(compareMarks) ?? [];
      see(machine, marks.filter((mark) => mark !== machine.mark)[0]);
      if (!names) return undefined;
      return { alone: names.length < 2, first: marks[0] === machine.mark, rival: machine.seen !== '' }[call.test];
    }
    case 'readlink':
      return see(machine, system.readlink(fill(call.path)));
    case 'open':
      machine.isOpen = system.open(fill(call.path), call.flags);
      return machine.isOpen || undefined;
    case 'write':
      return system.write(machine.mark) || undefined;
    case 'read':
      return see(machine, system.read());
    case 'close':
      Object.assign(machine, { isOpen: false, inode: undefined });
      return system.close() || undefined;
    case 'probe':
      return system.isAlive(parseMark(machine.seen).pid);
  }
}

export function beginAcquire(program: Program, id: string, pid: number): Machine {
  const mark = ['', program.mark === 'pid' ? '' : id, program.mark === 'id' ? '' : pid].join(MARK_SIGN);
  const machine: Machine = { mark, phase: 'acquire', block: 0, line: 0, seen: '', isOpen: false };
  settle(program, machine);
  return machine;
}

export function beginRelease(program: Program, machine: Machine): void {
  machine.phase = 'release';
  settle(program, machine);
}

/** Makes exactly one call. A file that is still open is closed before the next `open`, and before a rest or a throw. */
export function makeCall(program: Program, machine: Machine, system: System): void {
  if (machine.leavingFor) {
    ask({ op: 'close' }, machine, system);
    Object.assign(machine, { phase: machine.leavingFor, leavingFor: undefined });
    return;
  }
  const instruction = blocksOf(program, machine)[machine.block]?.[machine.line] as Instruction;
  if (instruction.call.op === 'open' && machine.isOpen) {
    ask({ op: 'close' }, machine, system);
    return;
  }
  const said = ask(instruction.call, machine, system);
  const answer: Answer = said === undefined ? 'fails' : said ? 'yes' : 'no';
  jump(machine, instruction[answer]);
  settle(program, machine);
}

export function finishPhase(program: Program, machine: Machine, system: System): void {
  while (isRunning(machine)) makeCall(program, machine, system);
}
