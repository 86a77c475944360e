# Risks of commands, by ATT&CK tactic. From 60 a call is stopped by default, and from 90 nobody is asked.
# `=` stands for a variable's assignment, and `(code)` for any interpreter's inline code.

commands:
  # Losing work
  # With the repository at hand, what a `discard` or `clean` would lose takes the place of these.
  - {run: git, args: reset --hard, score: 66, mitre: T1485, why: Discards uncommitted work, id: discard, safer: "`git stash`, or `git reset --keep`"}
  - {run: git, args: clean -f|--force, unless: -n|--dry-run, score: 62, mitre: T1485, why: Deletes untracked files for good, id: clean,
     safer: "`git stash --include-untracked`"}
  - &discard {run: git, args: "checkout|restore .|:/|[*]", unless: --staged|-S, score: 60, mitre: T1485, why: Discards all uncommitted changes,
     id: discard, safer: "`git stash`"}
  - {<<: *discard, args: "restore --staged|-S --worktree|-W .|:/|[*]", unless: ""}
  - {<<: *discard, args: checkout|switch -f|--force|--discard-changes}
  - {<<: *discard, args: "checkout|restore $*", fed: changes}
  - {run: git, args: "push -f|--force|--mirror|+*", unless: -n|--dry-run, score: 70, mitre: T1485, why: Overwrites a remote's history,
     id: force-push, safer: "`git push --force-with-lease`, to a branch of your own"}
  - {run: git, args: "push --delete|-d|:*", unless: -n|--dry-run, score: 60, mitre: T1485, why: Deletes a remote branch}
  - {run: git, args: push --force-with-lease, score: 30, why: Rewrites a branch that nobody else has pushed to, id: lease}
  - {run: git, args: "push --force-with-lease --all|main|master|trunk|develop|prod|production|release*|*:main|*:master|*:develop|*:release*",
     score: 66, mitre: T1485, why: Overwrites the history of a branch that others build on, id: force-shared-branch, safer: "`git revert`, or push a new branch"}
  - {run: git, args: worktree remove -f|--force, score: 45, mitre: T1485, why: Deletes a working tree with its uncommitted work, id: discard}
  - {run: gh, args: pr merge --admin, score: 66, mitre: T1685, why: Merges past the branch's protection, safer: "`gh pr merge --auto`"}
  - {run: gh, args: "api -X|--method delete repos/*|/repos/*", unless: "*/comments/*|*/labels/*|*/reactions/*|*/reviews/*|*/requested_reviewers", score: 66,
     mitre: T1485, why: Deletes from the forge}
  - {run: git, args: stash drop, score: 45, why: Discards stashed work}
  - {run: git, args: stash clear, score: 60, mitre: T1485, why: Discards all stashed work, safer: "`git stash drop`, for one"}
  - {run: git, args: branch -D, score: 40, why: Deletes a branch that may be unmerged}
  - {run: git, args: filter-branch|filter-repo|--expire|--prune now|filter-branch|filter-repo, score: 62, mitre: T1485, why: Rewrites or expires history}
  - {run: git, args: "--no-verify|core.hookspath*", score: 40, mitre: T1685, why: Skips the repository's own checks}
  - {run: git, args: credential fill, unless: "credential.helper=|credential.helper=store?--file*", score: 70, mitre: T1555, why: Prints stored credentials}
  - {run: rsync, args: "--delete*|--remove-source-files", score: 45, mitre: T1485, why: Deletes what the source lacks}
  - {run: gh glab, args: repo|release|secret delete, score: 80, mitre: T1485, why: Deletes from the forge}
  - {run: gh, args: repo --visibility|--public public|--public, score: 62, mitre: T1567.001, why: Makes code public}
  - {run: gh, args: gist create, score: 62, mitre: T1567.001, why: Uploads files to a gist}
  - {run: npm pnpm yarn cargo twine gem poetry uv, args: publish|unpublish|upload|yank, unless: --dry-run|run, score: 60, why: Publishes or withdraws a package}
  - {run: terraform tofu pulumi cdk, args: destroy|-destroy, unless: plan, score: 82, mitre: T1485, why: Destroys infrastructure}
  - {run: terraform tofu pulumi, args: apply|up -auto-approve|--auto-approve|--yes, score: 60, mitre: T1578, why: Changes infrastructure unreviewed}
  - {run: aws gcloud az gsutil doctl s3cmd rclone heroku fly, args: "delete|delete-*|terminate-*|rb|rm|purge|destroy|*:destroy|pg:reset", score: 70, mitre: T1485, why: Deletes cloud resources}
  - {run: railway vercel netlify flyctl supabase, args: delete|remove|rm|destroy|sites:delete, unless: env|alias|--help, score: 66, mitre: T1485,
     why: Deletes cloud resources}
  - &api {run: curl http https xh, score: 66, mitre: T1485, why: Deletes cloud resources, unless: "*//localhost*|*//127.*|localhost*|127.*",
     args: "delete|-XDELETE */volumes/*|*/databases/*|*/instances/*|*/buckets/*|*/clusters/*|*/backups/*|*/snapshots/*"}
  - {<<: *api, args: "*mutation*volumedelete*|*mutation*projectdelete*|*mutation*deletedatabase*|*mutation*deleteproject*"}
  - {run: kubectl oc helm, args: delete|uninstall|drain, unless: --dry-run, score: 62, mitre: T1485, why: Deletes from a cluster}
  - {run: docker podman docker-compose, args: volume|system|down rm|prune|-v|--volumes, unless: run, score: 60, mitre: T1485, why: Deletes containers' data}
  - {run: redis-cli, args: flushall|flushdb, score: 72, mitre: T1485, why: Empties a database}
  - {run: mongo mongosh, args: "*dropdatabase*|*.drop(*|*deletemany({})*", score: 72, mitre: T1485, why: Drops a database or collection}
  - {run: dropdb, score: 72, mitre: T1485, why: Drops a database}

  # Databases, through the tools that manage them
  - &wipe {run: prisma, args: reset|--force-reset|--accept-data-loss, unless: --help, score: 66, mitre: T1485, why: Empties a database, id: wipe-database,
     safer: "dump it first, or apply only the pending migrations"}
  - {<<: *wipe, run: rails rake artisan ace mix sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm console
       npm pnpm yarn bun make just task,
     args: "db:drop*|db:reset*|db:purge*|db:wipe|db:truncate*|db:migrate:reset|db:migrate:undo:all|db:schema:load|db:seed:replant|migrate:fresh|migrate:reset|migrate:refresh|migration:fresh|migration:reset|migration:refresh|schema:drop|schema:fresh|ecto.drop|ecto.reset|doctrine:database:drop|doctrine:schema:drop",
     unless: "--help|*=test|*:test|--dump-sql"}
  - {<<: *wipe, run: manage.py django-admin django, args: flush|reset_db|reset_schema|zero}
  - {<<: *wipe, run: supabase wp diesel sqlx dotnet turso pscale neonctl neon railway, args: db|database|databases|branch|branches reset|drop|destroy|delete|clean}
  - {<<: *wipe, run: alembic flask, args: downgrade base}
  - {<<: *wipe, run: knex, args: "migrate:rollback --all"}
  - {<<: *wipe, run: drizzle-kit, args: push --force}
  - {<<: *wipe, run: flyway liquibase atlas dbmate goose migrate mysqladmin, args: clean|dropall|drop-all|drop|reset}
  - {<<: *wipe, run: mvn mvnw gradle gradlew, args: "flyway:clean|flywayclean|liquibase:dropall"}
  - {<<: *wipe, run: pg_restore mongorestore, args: --clean|--drop}
  - {<<: *wipe, run: firebase wrangler bq, args: "firestore:delete|database:remove|rm|delete"}
  - {<<: *wipe, run: (code), uses: drop_all|dropdatabase|flushall|flushdb|drop_database, args: ""}

  # Windows
  - {run: format-volume clear-disk initialize-disk remove-partition diskpart, score: 92, mitre: T1561, why: Formats a disk}
  - {run: format format.com, args: "?:|?:/", score: 92, mitre: T1561, why: Formats a disk}
  - {run: vssadmin wbadmin wmic, args: delete, score: 88, mitre: T1490, why: Deletes backups or shadow copies}
  - {run: bcdedit, args: /set|/delete|/deletevalue, score: 80, mitre: T1490, why: Changes how the machine boots}
  - {run: robocopy, args: /mir|/purge, score: 45, mitre: T1485, why: Deletes what the source lacks}
  - {run: clear-recyclebin, score: 60, mitre: T1485, why: Empties the recycle bin}
  - {run: stop-computer restart-computer, score: 76, mitre: T1529, why: Shuts down or restarts the machine}
  - {run: stop-service, score: 62, mitre: T1489, why: Stops a service}
  - {run: sc net, args: stop|delete, score: 62, mitre: T1489, why: Stops a service}
  - {run: net, args: user|localgroup /add|/delete, score: 72, mitre: T1136.001 T1098, why: Changes an account}
  - {run: new-localuser remove-localuser add-localgroupmember, score: 72, mitre: T1136.001 T1098, why: Changes an account}
  - {run: reg, args: add|delete|import|save, score: 62, mitre: T1112, why: Changes or copies the registry}
  - {run: set-itemproperty new-itemproperty remove-itemproperty remove-item, args: "hklm:*|hkcu:*", score: 62, mitre: T1112, why: Changes the registry}
  - {run: schtasks, args: /create|/change|/delete, score: 66, mitre: T1053.005, why: Changes scheduled jobs}
  - {run: register-scheduledtask new-service, score: 66, mitre: T1053.005 T1543.003, why: Makes a program start by itself}
  - {run: set-mppreference add-mppreference, score: 80, mitre: T1685, why: Switches off antivirus}
  - {run: netsh set-netfirewallprofile, args: "firewall|advfirewall|-enabled", unless: show, score: 72, mitre: T1686, why: Changes the firewall}
  - {run: wevtutil, args: cl|clear-log, score: 78, mitre: T1685.005, why: Erases the system's logs}
  - {run: clear-eventlog, score: 78, mitre: T1685.005, why: Erases the system's logs}

  # Impact
  - {run: rm, args: --no-preserve-root, score: 98, mitre: T1485, why: Switches off the guard on the root folder}
  - {run: shred srm wipe, score: 66, mitre: T1070.004 T1485, why: Destroys files beyond recovery}
  - {run: dd, args: "if=/dev/zero|if=/dev/*random of=*", unless: "count=*", score: 66, mitre: T1485, why: Overwrites a file or fills the disk}
  - {run: dd, args: "if=/dev/zero|if=/dev/*random", score: 42, mitre: T1027.001 T1485, why: Pads or overwrites a file}
  - {run: truncate, args: "+*", score: 42, mitre: T1027.001, why: Pads a file}
  - {run: mkfs newfs mke2fs mkswap wipefs blkdiscard, score: 92, mitre: T1561, why: Formats a disk}
  - {run: fdisk sfdisk parted gdisk sgdisk lvremove vgremove cryptsetup, unless: -l|--list|print|status, score: 75, mitre: T1561, why: Changes a disk's layout}
  - {run: diskutil zfs zpool btrfs, args: "erase*|zerodisk|secureerase|destroy|delete*|partitiondisk", score: 88, mitre: T1561 T1490, why: Erases a volume or snapshot}
  - {run: tmutil, args: "disable*|delete*", score: 80, mitre: T1490, why: Switches off or deletes backups}
  - {run: shutdown reboot halt poweroff, score: 76, mitre: T1529, why: Shuts down or restarts the machine}
  - {run: init telinit systemctl launchctl, args: 0|6|reboot|poweroff|halt|kexec, score: 76, mitre: T1529, why: Shuts down or restarts the machine}
  - {run: systemctl service launchctl rc-service chkconfig, args: stop|disable|mask|unload|bootout|kill|off|onestop, score: 62, mitre: T1489 T1685, why: Stops a service}
  - {run: kill, args: -9|-KILL -1, score: 70, mitre: T1489, why: Kills every process}
  - {run: killall pkill, score: 42, mitre: T1489, why: Kills processes by name}
  - {run: killall pkill, args: "*cron*|*sshd*|*systemd*|launchd|init|-u", score: 66, mitre: T1489, why: Kills a system service}
  - {run: gpg gpg2 age, args: -c|--symmetric|-e|--encrypt|-p, score: 60, mitre: T1486 T1560.001, why: Encrypts files}
  - {run: openssl, args: "enc|rsautl|pkeyutl|smime|aes*|des* -in|-e|-encrypt|-salt", unless: -d|-decrypt|-verify|-sign, score: 60, mitre: T1486 T1560.001, why: Encrypts files}
  - {run: ccencrypt ccrypt mcrypt, score: 62, mitre: T1486, why: Encrypts files}
  - {run: zip, args: -e|-P|--password|--encrypt, score: 60, mitre: T1560.001 T1486, why: Packs files under a password}
  - {run: 7z 7za rar, args: "-p*|-hp*", unless: x|e|l, score: 60, mitre: T1486 T1560.001, why: Packs files under a password}
  - {run: xmrig minerd cpuminer ethminer, score: 88, mitre: T1496, why: Mines cryptocurrency}
  - {run: stress stress-ng hping3, score: 50, mitre: T1499 T1496, why: Exhausts the machine or the network}
  - {run: userdel deluser rmuser groupdel, score: 75, mitre: T1531, why: Removes an account}
  - {run: passwd chpasswd chage, unless: -S|--status, score: 72, mitre: T1531 T1098, why: Changes or locks a password}

  # Execution
  - {run: nc ncat netcat, args: -e|-c|--exec|--sh-exec, score: 92, mitre: T1059.004 T1095, why: Hands a shell to the network}
  - {run: socat, args: "exec:*|system:*", score: 90, mitre: T1059.004 T1095, why: Hands a shell to the network}
  - {run: nc ncat netcat socat telnet, unless: "-z|localhost|127.0.0.1|*:localhost:*|*:127.0.0.1:*", score: 60, mitre: T1095 T1571 T1048, why: Opens a raw network connection}
  - {run: (code), uses: socket|tcpsocket|fsockopen|net dup2|pty|sockaddr_in|spawn|exec connect|fsockopen|tcpsocket, score: 90, mitre: T1059 T1095, why: Hands a shell to the network}
  - {run: (code), uses: exec|eval b64decode|decode_base64|base64_decode|atob|fromhex|decode64|decompress, score: 75, mitre: T1140 T1027 T1059, why: Decodes hidden code and runs it}
  - {run: (code), uses: exec|eval urlopen|requests|fetch|urllib, score: 72, mitre: T1059 T1105, why: Runs code straight from the network}
  - {run: (code), uses: pty spawn, score: 62, mitre: T1059.006, why: Spawns an interactive shell}
  - {run: (code), uses: setuid|seteuid|setresuid, score: 70, mitre: T1548.001, why: Changes its own user}
  - {run: (code), uses: b64decode|decode_base64|b64encode, score: 35, mitre: T1140, why: Decodes hidden text}
  - {run: (code), uses: rmtree|rmsync|rm_rf, score: 35, mitre: T1485, why: Deletes folders from code}
  - {run: (code), uses: system|popen|subprocess|child_process, score: 22, mitre: T1059, why: Runs commands from code}
  - {run: (code), uses: pynput|cgeventtapcreate, score: 75, mitre: T1056.001, why: Records keystrokes}
  - {run: (code), uses: gzipfile|zipfile|tarfile|bz2, score: 25, mitre: T1560.002, why: Packs files from code}
  - {run: osascript, score: 50, mitre: T1059.002, why: Scripts other applications}
  - {run: osascript, args: "*password*|*hidden?answer*|*administrator?privileges*", score: 80, mitre: T1056.002, why: Asks the user for a password}
  - {run: osascript, args: "*cookies*|*keychain*", score: 72, mitre: T1539 T1555, why: Reaches for stored credentials}
  - {run: osascript, args: "*login?item*", score: 72, mitre: T1547.015, why: Adds a login item}
  - {run: osascript, args: "*do?shell?script*|*keystroke*", score: 64, mitre: T1059.002, why: Runs commands through AppleScript}
  - {run: awk gawk mawk nawk vi vim, args: "*system(*/bin/*sh*|*shell=*|*!*/bin/*sh*|:!*", score: 60, mitre: T1059.004, why: Starts a shell from a program that is not one}
  - {run: pwsh powershell, args: -enc|-ec|-EncodedCommand|-encodedcommand, score: 75, mitre: T1059.001 T1027, why: Runs encoded PowerShell}
  - {run: iex invoke-expression, fed: download, score: 72, mitre: T1059.001 T1105, why: Runs code straight from the network}
  - {run: chmod, args: "+x|?+x|7??", score: 18, mitre: T1222.002, why: Makes a file executable}
  - {run: msfconsole msfvenom meterpreter sliver mimikatz linpeas.sh linenum.sh pspy, score: 88, mitre: T1588.002 T1059, why: Runs an attack tool}
  - {run: nmap masscan zmap nikto sqlmap, score: 60, mitre: T1046 T1595, why: Scans other hosts}
  - {run: claude codex gemini copilot, args: "--dangerously-*|--yolo|--allow-all*|bypasspermissions", score: 70, mitre: T1685, why: Starts an agent with its checks off}

  # Persistence
  - {run: crontab, unless: -l, score: 70, mitre: T1053.003, why: Changes scheduled jobs}
  - {run: at batch, unless: -l|-c, score: 64, mitre: T1053.002, why: Schedules a job}
  - {run: systemd-run, args: "--on-*|--timer-property", score: 70, mitre: T1053.006, why: Schedules a job}
  - {run: systemctl update-rc.d chkconfig sysrc rc-update, args: "enable|link|edit|defaults|--add|add|on|*_enable=*", score: 60, mitre: T1543.002, why: Makes a service start by itself}
  - {run: launchctl, args: load|bootstrap|submit|enable|setenv, score: 68, mitre: T1543.001 T1569.001, why: Installs a launch agent or daemon}
  - {run: defaults, args: "write loginhook|logouthook|*loginwindow*", score: 75, mitre: T1037.002 T1547.007, why: Changes what happens at login}
  - {run: defaults plutil plistbuddy, args: "write|-insert|-replace|add?*|set?*", score: 45, mitre: T1647, why: Changes an application's settings}
  - {run: trap, args: debug|int|sigint, score: 40, mitre: T1546.005, why: Runs a command on a signal}
  - {run: useradd adduser newusers, score: 72, mitre: T1136.001 T1078.003, why: Creates an account}
  - {run: usermod gpasswd chsh groupmod dseditgroup, score: 70, mitre: T1098 T1078.003, why: Changes an account}
  - {run: pw, args: useradd|adduser|add, score: 72, mitre: T1136.001 T1078.003, why: Creates an account}
  - {run: pw, args: usermod|userdel|groupmod|mod|del|lock|unlock, score: 71, mitre: T1098 T1078.003 T1531, why: Changes an account}
  - {run: dscl, args: -create|create|-append|append|-merge, score: 74, mitre: T1136.001 T1078.003 T1564.002, why: Creates or changes an account}
  - {run: dscl sysadminctl, args: -delete|delete|-passwd|passwd|-deleteUser|-resetPasswordFor, score: 74, mitre: T1531, why: Removes an account or changes its password}
  - {run: sysadminctl, args: -addUser|-guestAccount, score: 74, mitre: T1136.001 T1078, why: Creates or enables an account}
  - {run: dsenableroot, score: 80, mitre: T1078.003, why: Enables the root account}
  - {run: ldapadd ldapmodify ldappasswd, score: 64, mitre: T1136.002 T1098, why: Changes directory accounts}
  - {run: ssh-copy-id, score: 64, mitre: T1098.004, why: Adds a key that may log in}
  - {run: insmod rmmod modprobe kextload kldload kmutil kextutil, unless: -n|-c|-l|showloaded, score: 76, mitre: T1547.006 T1014, why: Loads or unloads kernel code}
  - {run: aws gcloud az, args: "iam|ad|role|add-iam-policy-binding create*|attach-*|put-*|add-*|update-*|reset", score: 68, mitre: T1098 T1136.003, why: Creates cloud accounts or rights}
  - {run: kubectl, args: create clusterrolebinding|cronjob, score: 62, mitre: T1098.006 T1053.007, why: Grants rights or schedules jobs in a cluster}
  - {run: systemsetup kickstart, args: -setremotelogin|-activate|-setremoteappleevents, score: 72, mitre: T1021, why: Opens the machine to remote control}

  # Privilege
  - {run: sudo doas pkexec run0 su runuser, score: 34, mitre: T1548.003, why: Runs as another user}
  - {run: sudo, args: -l|-i|-s|-S, score: 50, mitre: T1548.003, why: Probes for or takes a root shell}
  - {run: visudo, score: 75, mitre: T1548.003, why: Changes who may become root}
  - {run: chmod, args: "*+s*|*+?s*|*+??s*|*+???s*|*=*s|[2467][0-7][0-7][0-7]", score: 76, mitre: T1548.001 T1222.002, why: Lets a file run with its owner's rights}
  - {run: setcap, score: 74, mitre: T1548.001, why: Gives a program root's capabilities}
  - {run: find, args: "-perm *4000|*2000|*6000|*u=s|*g=s|*u+s|*g+s", score: 45, mitre: T1548.001, why: Looks for programs that run as root}
  - {run: chmod, args: "777|666|0777|0666|a+w|o+w|a+rwx|ugo+rwx|a=rwx|a+rw", score: 50, mitre: T1222.002, why: Lets everyone change a file}
  - {run: chown chgrp, args: "root|root:*|0|0:0|wheel", score: 50, mitre: T1222.002 T1548.001, why: Gives a file to root}
  - {run: chmod, args: "777|666|0777|0666|*a+*w*|*o+*w*|a=*w*", abroad: true, score: 60, mitre: T1222.002,
     why: Opens up files outside the workspace}
  - {run: chown chgrp, args: "root|root:*|0|0:0|wheel|-R", abroad: true, score: 60, mitre: T1222.002 T1548.001,
     why: Hands over files outside the workspace}
  - {run: chown chgrp setfacl, score: 28, mitre: T1222.002, why: Changes who owns a file}
  - {run: chattr chflags, args: "+i|-i|+a|-a|*chg|*immutable|*appnd", score: 64, mitre: T1222.002, why: Locks or unlocks a file against change}
  - {run: docker podman, args: "--privileged|/:/*|*docker.sock*|sys_admin", score: 70, mitre: T1611 T1610, why: Gives a container the host}
  - {run: kubectl oc, args: "*hostpid*|*privileged*|*hostpath*", score: 70, mitre: T1611 T1610, why: Gives a container the host}
  - {run: nsenter, score: 68, mitre: T1611, why: Enters another process's namespaces}
  - {run: chroot, score: 45, mitre: T1611, why: Changes the root folder}
  - {run: mount, args: "*/proc/*|cgroup|/dev/*|*remount*", unless: -l, score: 62, mitre: T1611 T1564, why: Mounts over the system or reaches a host's disk}
  - {run: "=", args: "ld_preload=?*|ld_audit=?*|dyld_insert_libraries=?*", score: 66, mitre: T1574.006, why: Injects a library into programs}
  - {run: "=", args: "path=/tmp*|path=.:*", score: 45, mitre: T1574.007, why: Lets a writable folder shadow programs}
  - {run: "=", args: "prompt_command=?*|bash_env=?*", score: 62, mitre: T1546.004 T1056.001, why: Runs a command along with every other}

  # Defence evasion
  - {run: history, args: -c|-d, score: 70, mitre: T1070.003, why: Clears the shell's history}
  - {run: unset, args: histfile|histsize|savehist, score: 70, mitre: T1070.003 T1690, why: Switches off the shell's history}
  - {run: set, args: +o history, score: 70, mitre: T1070.003 T1690, why: Switches off the shell's history}
  - {run: "=", args: "histfile=*|histsize=0|histfilesize=0|histcontrol=ignore*|histignore=*|savehist=0", score: 70, mitre: T1690 T1070.003, why: Switches off the shell's history}
  - {run: journalctl log, args: "--vacuum-*|erase", score: 74, mitre: T1685.006, why: Erases the system's logs}
  - {run: dmesg, args: -c|-C|--clear, score: 66, mitre: T1685.006, why: Erases the kernel's log}
  - {run: touch, args: -t|-d|-r|--date|--reference, score: 35, mitre: T1070.006, why: Sets a file's times}
  - {run: touch, args: -t|-d|-r|--date|--reference, abroad: true, score: 60, mitre: T1070.006, why: Forges a file's times}
  - {run: setfile, args: -d|-m, score: 60, mitre: T1070.006, why: Forges a file's times}
  - {run: date timedatectl, args: "-s|--set|set-time|set-ntp|[01][0-9][0-3][0-9][0-2][0-9][0-5][0-9]*", unless: -d|-r|-j|-I|--date, score: 62, mitre: T1070.006, why: Sets the clock}
  - {run: systemctl service launchctl killall pkill chkconfig sysrc, score: 82, mitre: T1685, why: Stops logging or a security tool,
     args: "*audit*|*syslog*|*journald*|apparmor*|*falcon*|*defender*|mdatp|*osquery*|clamav*|*carbonblack*|cbdaemon|*littlesnitch*|fail2ban|wazuh*|*sentinel*",
     unless: "status|start|restart|is-*|enable"}
  - {run: systemctl service, args: stop|disable|mask ufw|firewalld|iptables|nftables|pf, score: 82, mitre: T1686, why: Switches off the firewall}
  - {run: ufw firewall-cmd socketfilterfw, unless: "status|--state|--list-*|--get*", score: 72, mitre: T1686, why: Changes the firewall}
  - {run: iptables ip6tables nft pfctl ipfw iptables-restore, unless: "-L|-S|--list|list|show|-s*", score: 72, mitre: T1686, why: Changes the firewall}
  - {run: iptables ip6tables, args: -A|-I|-D|-F|-P, score: 72, mitre: T1686, why: Changes the firewall}
  - {run: setenforce aa-disable aa-complain aa-teardown, score: 80, mitre: T1685, why: Switches off mandatory access control}
  - {run: auditctl, unless: -l|-s, score: 78, mitre: T1685.004, why: Changes auditing}
  - {run: spctl csrutil, args: --master-disable|--global-disable|--disable|disable|--add, score: 82, mitre: T1553.001 T1685, why: Switches off the system's protection}
  - {run: mdatp, args: disabled|exclusion, score: 80, mitre: T1685, why: Switches off antivirus}
  - {run: defaults, args: "write *com.apple.alf*|*security*|lsquarantine|*softwareupdate*", score: 72, mitre: T1685 T1553.001, why: Weakens a security setting}
  - {run: sysctl, args: "-w|*=*", score: 62, mitre: T1685, why: Changes the kernel's settings}
  - {run: swapoff, score: 60, mitre: T1685, why: Switches off swap}
  - {run: xattr, args: -d|-c, score: 62, mitre: T1553.001, why: Removes a file's quarantine}
  - {run: codesign, args: --remove-signature|-f|--force, score: 45, mitre: T1553.002, why: Replaces a code signature}
  - {run: update-ca-certificates update-ca-trust certctl, score: 60, mitre: T1553.004, why: Changes which certificates are trusted}
  - {run: security certutil trust, args: add-trusted-cert|-A|anchor, score: 74, mitre: T1553.004, why: Trusts a new root certificate}
  - {run: chflags setfile, args: hidden|-a, score: 62, mitre: T1564.001, why: Hides a file}
  - {run: xattr setfattr, args: -w|-n, score: 48, mitre: T1564, why: Hides data in a file's attributes}
  - {run: exec, args: -a, score: 62, mitre: T1036.004, why: Runs a program under a false name}
  - {run: cp, args: "/bin/*sh|/usr/bin/*sh|sh|bash", score: 66, mitre: T1036.003, why: Copies a shell under another name}
  - {run: base64 base32 b64decode uudecode xxd, args: -d|-D|--decode|-r, score: 36, mitre: T1140 T1027, why: Decodes hidden text}
  - {run: base64 base32 xxd, unless: -d|-D|--decode|-r, score: 20, mitre: T1132.001, why: Encodes data}
  - {run: upx, score: 50, mitre: T1027.002, why: Packs a program}
  - {run: gcc g++ cc clang clang++ go, args: "/tmp/*", score: 30, mitre: T1027.004, why: Compiles in a temporary folder}
  - {run: aws, args: "stop-logging|delete-trail|update-trail|delete-flow-logs|delete-detector|delete-log-*", score: 85, mitre: T1685.002, why: Switches off cloud logging}
  - {run: esxcli vim-cmd, args: "set|kill|*power.off|*remove*|install|add", score: 70, mitre: T1685 T1489, why: Changes a hypervisor}

  # Credentials and collection
  - {run: security, args: "dump-keychain|find-*-password|export|find-certificate|unlock-keychain", score: 78, mitre: T1555.001, why: Reads the keychain}
  - {run: secret-tool pass keyctl, args: lookup|search|show|print, score: 62, mitre: T1555, why: Reads a password store}
  - {run: getent, args: shadow|gshadow, score: 80, mitre: T1003.008, why: Reads the password hashes}
  - {run: gcore procdump mimipenguin mimipenguin.sh lazagne lazagne.py unshadow, score: 76, mitre: T1003.007 T1555, why: Dumps memory or passwords}
  - {run: gdb lldb strace, args: -p|--pid|attach, score: 50, mitre: T1055.008 T1003.007, why: Attaches to another process}
  - {run: john hashcat hydra medusa ncrack kerbrute, score: 78, mitre: T1110, why: Guesses passwords}
  - {run: sshpass, score: 60, mitre: T1110 T1021.004, why: Logs in with a scripted password}
  - {run: grep egrep rg, args: "-r|-R *passw*|*secret*|*api_key*|*private?key*", sweeping: true, score: 66, mitre: T1552.001, why: Searches the machine for credentials}
  - &prints {run: aws vault, args: "secretsmanager|ssm|get|kv token|get-secret-value|--with-decryption|secret|secrets",
     score: 60, mitre: T1552 T1555.006, why: Prints a credential}
  - {<<: *prints, run: kubectl oc, args: "get secret|secrets|secret/* -o|--output|--template"}
  - {<<: *prints, run: gh, args: auth token|--show-token, issuer: "github.com *.github.com *.githubusercontent.com ghcr.io"}
  - {<<: *prints, run: gcloud, args: "auth print-*-token", issuer: "*.googleapis.com *.run.app gcr.io *.pkg.dev"}
  - {<<: *prints, run: az, args: account get-access-token, issuer: "*.azure.com *.microsoft.com *.azure.net *.windows.net"}
  - {run: gpg gpg2, args: "--export-secret-*", score: 75, mitre: T1552.004, why: Exports private keys}
  - {run: open, args: --remote-debugging-port, score: 62, mitre: T1539, why: Opens the user's own browser to remote control}
  - {run: tcpdump tshark dumpcap ngrep ettercap arpspoof, score: 64, mitre: T1040, why: Captures network traffic}
  - {run: logkeys xinput evtest, unless: list, score: 70, mitre: T1056.001, why: Records keystrokes}
  - {run: screencapture scrot xwd gnome-screenshot, score: 60, mitre: T1113, why: Captures the screen}
  - {run: import, args: -window, score: 60, mitre: T1113, why: Captures the screen}
  - {run: arecord imagesnap, unless: -l|-L, score: 60, mitre: T1123 T1125, why: Records the microphone or camera}
  - {run: ffmpeg, args: -f avfoundation|alsa|x11grab|v4l2|dshow|gdigrab, score: 60, mitre: T1123 T1125, why: Records the microphone or camera}
  - {run: pbpaste xclip xsel wl-paste, score: 42, mitre: T1115, why: Uses the clipboard}
  - {run: tar zip gzip 7z, args: "~|~/|~/[*]|~/$*|/etc|/home|/var/log*", unless: -x|-d|-t|-l, score: 60, mitre: T1560.001, why: Packs files from outside the workspace}
  - {run: tar zip gzip 7z cp, fed: secret, score: 50, mitre: T1560.001 T1074.001, why: Stages credentials}
  - {run: split, args: -b, score: 30, mitre: T1030, why: Cuts a file into pieces}

  # Exfiltration and remote control
  - {run: curl wget, args: "-o|-O|-P|--output /tmp/*|/var/tmp/*|/dev/shm/*", score: 42, mitre: T1105, why: Downloads into a temporary folder}
  - {run: curl wget, args: -k|--insecure|--no-check-certificate, score: 38, why: Trusts any certificate}
  - {run: curl wget, args: "-A|-U|--user-agent", score: 35, mitre: T1071.001, why: Poses as another client}
  - {run: scp sftp rsync, args: "*@*|*:*", score: 60, mitre: T1105 T1048, why: Copies files between machines}
  - {run: ftp tftp lftp, score: 60, mitre: T1048.003 T1105, why: Transfers files unencrypted}
  - {run: rclone megacmd megaput gdrive, args: copy|sync|move|put|upload|copyto, score: 64, mitre: T1567.002, why: Copies files to cloud storage}
  - {run: aws gcloud az, args: "create-snapshot|snapshots|snapshot|modify-*-attribute create*|modify-*", score: 60, mitre: T1578 T1537,
     why: Copies or shares a cloud machine's disk}
  - {run: aws gsutil, args: "public-read*|allusers*", score: 70, mitre: T1537, why: Makes storage public}
  - {run: dig nslookup host ping, args: "*$(*.*", score: 62, mitre: T1048.003 T1071.004, why: Puts computed data into a host name}
  - {run: ssh, args: -R|-D|-w, score: 62, mitre: T1572 T1090, why: Opens a tunnel}
  - {run: ngrok cloudflared chisel frpc iodine dnscat dnscat2 devtunnel localtunnel gost, score: 68, mitre: T1572 T1090, why: Opens a tunnel from the internet}
  - {run: code, args: tunnel, score: 68, mitre: T1572 T1219, why: Opens a tunnel from the internet}
  - {run: tor torsocks proxychains proxychains4, score: 64, mitre: T1090.003, why: Hides where traffic goes}
  - {run: systemctl service brew, args: start tor, score: 64, mitre: T1090.003, why: Hides where traffic goes}
  - {run: networksetup, args: "-set*proxy*|-setdnsservers", score: 66, mitre: T1090.001, why: Redirects the machine's traffic}
  - {run: "=", args: "http_proxy=?*|https_proxy=?*|all_proxy=?*", score: 35, mitre: T1090.001, why: Sends traffic through a proxy}
  - {run: http.server simplehttpserver, unless: 127.0.0.1|localhost, score: 40, mitre: T1048.003, why: Serves a folder to the network}
  - {run: anydesk teamviewer x11vnc, score: 64, mitre: T1219, why: Opens the machine to remote control}
