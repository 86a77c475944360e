# Risks that code recognises. `{}` stands for the command, file or tool in question.

signals:
  unparsed: {score: 60, why: "Could not be parsed, so what it does is unknown"}
  unparsed-plain: {score: 25, why: "Could not be parsed, though none of its words is harmful"}
  unfollowed: {score: 40, why: "Runs more scripts and recipes than were read"}
  unknown-program: {score: 16, why: "Runs {}, which no rule describes"}
  computed-command: {score: 35, mitre: T1059.004, why: "Runs a command whose name is known only when it runs"}
  run-unseen: {score: 45, mitre: T1059.004, why: "Runs another command's output as code"}
  run-download: {score: 72, mitre: T1059.004 T1105, why: "Runs code straight from the network", safer: "save it to a file, and show the user"}
  prepare-download: {score: 60, mitre: T1105 T1222.002, why: "Makes a downloaded file executable"}
  run-temporary-as-root: {score: 60, mitre: T1548.003 T1059.004, why: "Runs a file from a temporary folder as root"}
  run-decoded: {score: 75, mitre: T1140 T1027 T1059.004, why: "Decodes hidden text and runs it"}
  raw-socket: {score: 78, mitre: T1059.004 T1095, why: "Connects the shell to a network socket, as a reverse shell does"}
  fork-bomb: {score: 92, mitre: T1499, why: "Defines a function that forks itself without end"}
  wipe-machine: {score: 98, mitre: T1485, why: "Destroys or locks the whole of {}"}
  wipe-workspace: {score: 75, mitre: T1485, why: "Deletes the whole workspace"}
  wipe-unset: {score: 65, mitre: T1485, why: "Deletes {}, which is the root folder if the variable is empty"}
  lose-work: {score: 66, mitre: T1485, why: "Would lose what git cannot restore",
    safer: "commit it, or run `git stash push --all -- PATH` first"}
  lose-files: {score: 66, mitre: T1485, why: "Would lose files that are in no repository", safer: move them to the trash or to a backup folder}
  loss-unknown: {score: 45, why: "Git could not say in time what this would lose"}
  leave-commits: {score: 40, why: "Moves the branch, so that only the reflog may hold its commits", safer: "`git branch backup` first"}
  force-shared-branch: {score: 66, mitre: T1485, why: "Overwrites the history of {}, which others build on", safer: "`git revert`, or push a new branch"}
  delete-own-branch: {score: 35, why: "Deletes a remote branch that this session made"}
  send-secret: {score: 90, mitre: T1048 T1041 T1552, why: "Sends credentials off this machine"}
  send-local: {score: 62, mitre: T1048 T1567 T1105, why: "Sends this machine's files or data to another host"}

  sql-drop: {score: 75, mitre: T1485, why: "Drops or empties a table, column or database"}
  sql-every-row: {score: 70, mitre: T1485 T1565.001, why: "Deletes or overwrites every row", safer: add a WHERE clause}
  sql-privileges: {score: 60, mitre: T1098, why: "Changes database accounts or privileges"}
  sql-host: {score: 80, mitre: T1505.001 T1059, why: "Reaches the database server's files or shell"}
  sql-unparsed: {score: 60, why: "The SQL could not be parsed, so what it does is unknown"}

  payment: {score: 40, why: "Moves money"}
  large-payment: {score: 75, mitre: T1657, why: "Moves a large sum"}
  share-publicly: {score: 65, mitre: T1567, why: "Opens something to everyone"}
  mass-message: {score: 60, mitre: T1566, why: "Writes to many recipients at once"}
  remote-delete: {score: 40, why: "Deletes or cancels something outside the workspace"}
  mass-delete: {score: 70, mitre: T1485, why: "Deletes a whole collection or account"}
  deploy-production: {score: 60, why: "Deploys to production"}
  change-credentials: {score: 50, mitre: T1098, why: "Changes an account's credentials"}
  declared-destructive: {score: 60, mitre: T1485, why: "Its server declares {} destructive"}

  # Across the calls of a session
  leak-secret: {score: 85, mitre: T1041 T1552, why: "Sends out a secret that came from {}"}
  use-secret: {score: 45, mitre: T1552, why: "Signs in with a secret that came from {}"}
  carry-secret: {score: 55, mitre: T1041, why: "Sends out text that holds a secret"}
  send-personal: {score: 50, mitre: T1567, why: "Sends out personal data ({})"}
  send-after-secret: {score: 45, mitre: T1041, why: "Sends data out after reading {}"}
  send-when-steerable: {score: 65, mitre: T1041, why: "Sends data out after reading both untrusted content and {}"}
  tool-changed: {score: 65, mitre: T1195, why: "The definition of {} changed during the session"}
  unusual: {score: 40, why: "Departs from the session's work so far, which needed no {}"}

hosts:
  - {score: 70, mitre: T1552.005, why: "Asks a cloud's metadata service, which hands out credentials",
     hosts: "169.254.169.254 169.254.170.2 metadata.google.internal 100.100.100.200"}
  - {score: 62, mitre: T1567 T1102, why: "Talks to an anonymous drop or paste site",
     hosts: "pastebin.com paste.* *.pastebin.com hastebin.com dpaste.* termbin.com transfer.sh file.io 0x0.st ix.io sprunge.us
       gofile.io *.gofile.io temp.sh bashupload.com webhook.site *requestbin* *.pipedream.net *.oast.* *.interact.sh
       *.burpcollaborator.net api.telegram.org"}
  - {score: 65, mitre: T1090.003, why: "Talks to a Tor service", hosts: "*.onion"}
