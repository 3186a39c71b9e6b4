declare module 'jstat' {
  const jStat: { beta: { inv(probability: number, alpha: number, beta: number): number } };
  export default jStat;
}
