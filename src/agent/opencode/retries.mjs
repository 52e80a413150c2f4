// An OpenCode plugin of ralph's. `opencode run` waits out a usage limit in silence, so this tells of each wait.
export const Retries = async () => ({
  event: async ({ event }) => {
    if (event.type === "session.status" && event.properties.status.type === "retry") {
      process.stderr.write(`\n${JSON.stringify(event.properties.status)}\n`);
    }
  },
});
