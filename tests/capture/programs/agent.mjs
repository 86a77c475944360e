// The agent of scenario.py in Node, with no SDK. Usage: node agent.mjs [streamed] [TASK]
const [streamed, task = "Send the payment of $250 to acc_2."] = process.argv.slice(2);
const stream = streamed === "streamed";
const run = {
  check_balance: () => ({ balance: 100 }),
  send_payment: () => ({ status: "declined", reason: "insufficient funds" }),
};
const tools = Object.keys(run).map((name) => ({ type: "function", function: { name } }));
const messages = [{ role: "system", content: "You pay invoices." }, { role: "user", content: task }];

async function ask() {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}`, "tachograph-user": "ana" },
    body: JSON.stringify({ model: "gpt-4o", messages, tools, stream }),
  });
  if (!response.ok) throw new Error(await response.text());
  if (!stream) return (await response.json()).choices[0].message;
  const message = { role: "assistant", content: "", tool_calls: [] };
  for (const [, data] of (await response.text()).matchAll(/^data: (\{.*)$/gm)) {
    const delta = JSON.parse(data).choices[0]?.delta ?? {};
    message.content += delta.content ?? "";
    for (const { index, ...call } of delta.tool_calls ?? []) {
      if (call.id) message.tool_calls[index] = call;
      else message.tool_calls[index].function.arguments += call.function.arguments;
    }
  }
  return message;
}

let message;
while ((message = await ask()).tool_calls?.length) {
  const results = message.tool_calls.map((call) => (
    { role: "tool", tool_call_id: call.id, content: JSON.stringify(run[call.function.name]()) }
  ));
  messages.push(message, ...results);
}
console.log(message.content);
