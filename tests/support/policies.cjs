// Reads {policies: [[document]], cases: [{policy, action, resource, context}]} and prints a verdict for each case.
const { runSimulation } = require("@cloud-copilot/iam-simulate");
const { createValidatedPolicy, validateIdentityPolicy } = require("@cloud-copilot/iam-policy");

// Identity policies count for a KMS key only if its own policy says so, as a new key's does.
function defaultKeyPolicy(principal) {
  const AWS = principal.replace(/role\/.*/, "root");
  return {
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Principal: { AWS }, Action: "kms:*", Resource: "*" }],
  };
}

async function main() {
  const { policies, cases } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  const loaded = policies.map((documents) =>
    documents.map((document, index) => ({
      name: `policy${index}`,
      policy: createValidatedPolicy(document, validateIdentityPolicy),
    })),
  );
  const verdicts = [];
  for (const { policy, principal, action, resource, context } of cases) {
    const outcome = await runSimulation(
      {
        identityPolicies: loaded[policy],
        serviceControlPolicies: [],
        resourceControlPolicies: [],
        resourcePolicy: action.startsWith("kms:") ? defaultKeyPolicy(principal) : undefined,
        request: {
          principal,
          action,
          resource: { resource, accountId: principal.split(":")[4] },
          contextVariables: context,
        },
      },
      { simulationMode: "Strict" },
    );
    if (outcome.resultType === "error") {
      throw new Error(`${action} on ${resource}: ${JSON.stringify(outcome.errors)}`);
    }
    const allowing = outcome.result.analysis.identityAnalysis.allowStatements;
    verdicts.push(outcome.overallResult === "Allowed" ? allowing.map((each) => each.statement.sid()) : []);
  }
  console.log(JSON.stringify(verdicts));
}

main();
