import { createInterface } from "node:readline";

function fit({ X, y, eta, epochs }) {
  let w = X[0].map(() => 0), b = 0;
  for (let epoch = 0; epoch < epochs; epoch++)
    for (const [i, x] of X.entries())
      if (y[i] * x.reduce((sum, v, j) => sum + w[j] * v, b) <= 0)
        [w, b] = [w.map((v, j) => v + eta * y[i] * x[j]), b + eta * y[i]];
  return { w, b };
}

// The adapter:
for await (const line of createInterface({ input: process.stdin }))
  console.log(JSON.stringify(fit(JSON.parse(line))));
