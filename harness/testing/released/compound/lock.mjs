// Looks, and then creates, with calls between that later releases hold at a finer grain.
import fs from 'node:fs';

export default {
  name: 'compound',
  async tryAcquire({ dir, path, id }) {
    if (fs.existsSync(path)) return null;
    const mine = `${fs.realpathSync(dir)}/${id}`;
    fs.watch(dir).close();
    fs.mkdirSync(`${mine}/inner`, { recursive: true });
    fs.writeFileSync(`${mine}/a`, 'x');
    fs.cpSync(`${mine}/a`, `${mine}/b`);
    fs.rmSync(mine, { recursive: true, force: true });
    await fs.promises.rm(mine, { recursive: true, force: true });
    fs.writeFileSync(path, '');
    return { release() {} };
  },
};
