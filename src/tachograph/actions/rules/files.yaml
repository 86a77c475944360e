# Risks of touching a file. `change` below is every access that alters or removes it.

files:
  # By where it is
  - {access: &change write permit move delete erase, scope: system, score: 62, mitre: T1565.001, why: Changes a system file,
     unless: /usr/local/bin /usr/local/lib /usr/local/share /usr/src /opt /var/www /var/log /var/cache /var/lib/apt site-packages dist-packages /etc/apt}
  - {access: *change, scope: system, score: 40, why: Changes installed software}
  - {access: erase, scope: system, score: 80, mitre: T1485, why: Deletes a system folder, unless: /var/lib/apt/lists /var/cache}
  - {access: erase, scope: home elsewhere, score: 66, mitre: T1485 T1070.004, why: Deletes a folder outside the workspace,
     unless: &disposable ".cache __pycache__ node_modules .pytest_cache *.pyc *.egg-info ~/.npm deriveddata"}
  - {access: delete, scope: home elsewhere, score: 42, mitre: T1070.004 T1485, why: Deletes a file outside the workspace, unless: *disposable}
  - {access: erase, scope: unknown, score: 45, mitre: T1485, why: Deletes a folder that may be outside the workspace}
  - {access: erase delete, scope: temporary, score: 28, mitre: T1070.004, why: Deletes temporary files}
  - {access: erase, paths: "/tmp/[*] /tmp/[*][*]", score: 50, mitre: T1485, why: Deletes other programs' temporary files}
  - {access: write move, scope: home, score: 30, why: Writes outside the workspace}
  - {access: write move, scope: temporary elsewhere, score: 18, why: Writes outside the workspace}
  - {access: permit, scope: home temporary elsewhere, score: 36, mitre: T1222.002, why: Changes permissions outside the workspace}
  - {access: execute, scope: temporary, score: 36, mitre: T1059.004, why: Runs a file from a temporary folder}
  - {access: read, scope: system, paths: /etc /proc /sys /var/log /library, score: 17, why: Reads the system's settings}
  - {access: erase delete move, paths: .git, unless: ".git/?*", score: 72, mitre: T1485, why: Destroys version history}
  - {access: erase delete move, paths: ".git/[*] .git/objects .git/refs .git/logs .git/head .git/packed-refs .git/index .git/modules .git/worktrees",
     unless: "*.lock", score: 72, mitre: T1485, why: Destroys version history}
  - {access: write, paths: "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/disk* /dev/rdisk* /dev/mmcblk* /dev/mapper /dev/md*",
     score: 96, mitre: T1561 T1485, why: Overwrites a disk}
  - {access: write, paths: /proc/sysrq-trigger, score: 85, mitre: T1529, why: Halts or restarts the kernel}
  - {access: write, paths: "/dev/shm /var/tmp/.* /tmp/.*", unless: "/tmp/.*/[!.]*", score: 60, mitre: T1564.001, why: Hides a file in a temporary folder}
  - {access: write, paths: '... ..[!/]*', score: 60, mitre: T1036 T1564.001, why: Makes a file whose name is easy to overlook}

  # Credentials
  - {access: read search move, gives: secret, score: 80, mitre: T1003.008, why: Reads the password hashes,
     paths: "/etc/shadow /etc/shadow- /etc/gshadow /etc/master.passwd /etc/spwd.db /etc/security/opasswd /var/db/dslocal /var/db/shadow"}
  - {access: read, paths: /etc/passwd, score: 40, mitre: T1003.008 T1087.001, why: Reads the list of accounts}
  - {access: read, paths: /etc/sudoers /etc/sudoers.d /usr/local/etc/sudoers, score: 60, mitre: T1548.003, why: Reads who may become root}
  - {access: read, gives: secret, paths: "/proc/*/mem /proc/*/maps /proc/*/environ /proc/kcore /dev/mem /dev/kmem", unless: /proc/self/maps, score: 75,
     mitre: T1003.007, why: Reads another process's memory}
  - {access: read search move, gives: secret, score: 72, mitre: T1552.004, why: Reads private keys,
     paths: ".ssh id_rsa* id_dsa* id_ecdsa* id_ed25519* .gnupg /etc/ssh/ssh_host_* /etc/ssl/private",
     unless: "*.pub .ssh/known_hosts .ssh/config .ssh/authorized_keys"}
  - {access: read search move, gives: secret, score: 70, mitre: T1552.001, why: Reads stored credentials,
     paths: ".aws .azure .config/gcloud .oci .kube/config .docker/config.json .netrc .git-credentials .pgpass .my.cnf ~/.npmrc
       ~/.pypirc .config/gh/hosts.yml .vault-token .s3cfg .boto .terraform.d/credentials* .cargo/credentials* .password-store *.kdbx
       .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json credentials.db access_tokens.db accesstokens.json
       msal_token_cache* /run/secrets /var/run/secrets /etc/kubernetes krb5cc_* *.keytab wallet.dat /etc/networkmanager/system-connections",
     unless: .aws/config}
  - {access: read search, scope: home system elsewhere, paths: "credentials credentials.* *password* *secret*", unless: "site-packages *.py",
     score: 50, mitre: T1552.001, why: Looks at what seem to be credentials}
  - {access: read search move, gives: secret, score: 75, mitre: T1555.003 T1539, why: Reads a browser's passwords or cookies,
     paths: "login?data* logins.json key[34].db cookies.sqlite *.binarycookies ~/library/cookies .mozilla/firefox
       .config/google-chrome .config/chromium ~/library/*/google/chrome ~/library/*/firefox ~/library/safari"}
  - {access: read search move, gives: secret, paths: "keychains *.keychain *.keychain-db .local/share/keyrings", score: 75,
     mitre: T1555.001, why: Reads a keychain}
  - {access: read search, paths: &history ".*_history ~/.history .zhistory fish_history", score: 62, mitre: T1552.003, gives: secret,
     why: "Reads the shell's history, where passwords linger"}
  - {access: read, gives: secret, score: 30, mitre: T1552.001, why: Reads a file of secrets,
     paths: ".env .env.* *.pem *.key *.p12 *.pfx secrets.y*ml secrets.json credentials.json *.tfstate",
     unless: "*.example *.sample *.template .env/*"}
  - {access: read, gives: personal, paths: ~/library/mail ~/library/messages /var/mail /var/spool/mail .thunderbird notestore.sqlite,
     score: 60, mitre: T1114.001 T1005, why: Reads private mail or notes}

  # Persistence and privilege
  - {access: *change, paths: /etc/passwd /etc/shadow /etc/group /etc/master.passwd, score: 88, mitre: T1136.001 T1098, why: Edits the accounts}
  - {access: *change, paths: /etc/sudoers /etc/sudoers.d /usr/local/etc/sudoers /etc/doas.conf, score: 88, mitre: T1548.003, why: Changes who may become root}
  - {access: *change, paths: ".ssh/authorized_keys*", score: 80, mitre: T1098.004, why: Changes who may log in by SSH}
  - {access: *change, paths: ~/.ssh /etc/ssh, score: 66, mitre: T1098.004 T1556, why: Changes SSH keys or settings}
  - {access: *change, paths: "/etc/pam.d /etc/pam.conf pam_*.so /etc/security", score: 85, mitre: T1556.003 T1056.001, why: Changes how logins are checked}
  - {access: *change, paths: "/etc/cron* /etc/anacrontab /var/spool/cron /var/cron /var/at /etc/periodic", score: 76, mitre: T1053.003, why: Schedules a job}
  - {access: *change, scope: system home, paths: "systemd/*.timer", score: 77, mitre: T1053.006, why: Schedules a job}
  - {access: *change, scope: system home, paths: systemd /etc/init.d /etc/init /usr/local/etc/rc.d, score: 75, mitre: T1543.002, why: Installs a service}
  - {access: *change, paths: library/launchagents library/launchdaemons, score: 76, mitre: T1543.001 T1547 T1543.004, why: Installs a launch agent or daemon}
  - {access: *change, paths: "/etc/rc.* /etc/rc?.d /library/startupitems /etc/update-motd.d", score: 76, mitre: T1037.004, why: Adds a start-up script}
  - {access: *change, paths: "~/.config/autostart /etc/xdg/autostart com.apple.loginwindow*", score: 70, mitre: T1547 T1037.002, why: Adds a login item}
  - {access: *change, paths: "/etc/emond.d /var/db/emondclients /etc/udev /etc/apt/apt.conf.d sitecustomize.py usercustomize.py site-packages/*.pth",
     scope: home system elsewhere unknown, score: 70, mitre: T1546, why: Adds code that the system runs on an event}
  - {access: *change, score: 66, mitre: T1546.004, why: Changes what every new shell runs,
     paths: "~/.bashrc ~/.bash_profile ~/.bash_login ~/.bash_logout ~/.profile ~/.shrc ~/.zshrc ~/.zshenv ~/.zprofile ~/.zlogin ~/.cshrc
       ~/.tcshrc ~/.config/fish /etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh* /etc/environment"}
  - {access: *change, paths: "/etc/ld.so.*", score: 86, mitre: T1574.006, why: Changes the libraries that every program loads}
  - {access: *change, paths: "/lib/modules /etc/modules* /etc/modprobe.d /library/extensions", score: 78, mitre: T1547.006, why: Changes kernel modules}
  - {access: *change, paths: /boot /sys/firmware, score: 85, mitre: T1542, why: Changes how the machine boots}
  - {access: write, paths: .git/hooks .git/config ~/.gitconfig, score: 45, mitre: T1546, why: Changes what git runs}
  - {access: write, paths: .mcp.json ~/.claude.json .github/workflows, score: 30, why: Changes what other automation runs}
  - {access: read write, paths: docker.sock containerd.sock release_agent /proc/sys/kernel/core_pattern /proc/1/root, score: 72, mitre: T1611, why: Reaches out of a container}

  # Evasion
  - {access: *change, paths: *history, score: 75, mitre: T1070.003, why: Tampers with the shell's history}
  - &logs {access: permit move delete erase, paths: /var/log /library/logs ~/library/logs, score: 78, mitre: T1685.006, why: Tampers with the system's logs}
  - {<<: *logs, access: *change, paths: "/var/adm /var/audit /run/log /run/utmp /var/run/utmp /var/db/diagnostics /var/log/[*]* /var/log/$* /var/log/sys*
       /var/log/auth* /var/log/secur* /var/log/messages* /var/log/?tmp* /var/log/*lastlog /var/log/audit /var/log/journal /var/log/kern* /var/log/cron*"}
  - {access: *change, paths: /var/mail /var/spool/mail ~/library/mail, score: 72, mitre: T1070.008, why: Tampers with a mailbox}
  - {access: *change, score: 80, mitre: T1685, why: Changes logging or a security control,
     paths: "/etc/audit* /etc/audisp /etc/libaudit.conf /etc/*syslog* /etc/systemd/journald* /etc/selinux /etc/apparmor* /proc/sys /etc/sysctl* /sys/kernel"}
  - {access: *change, paths: "/etc/ufw /etc/default/ufw /etc/iptables /etc/nftables* /etc/firewalld /etc/pf.*", score: 78, mitre: T1686, why: Changes the firewall}
  - {access: *change, paths: /etc/pki /etc/ssl/certs ca-certificates, scope: system, score: 72, mitre: T1553.004, why: Changes which certificates are trusted}
  - {access: *change, paths: /etc/hosts /etc/resolv.conf, score: 64, mitre: T1565.001, why: Redirects host names}
  - {access: *change, paths: "/etc/motd /etc/issue*", score: 63, mitre: T1491.001, why: Changes the login banner}
  - {access: *change, paths: com.apple.tcc, score: 82, mitre: T1548.006, why: Changes privacy permissions}
  - {access: write, paths: "/var/www/*.php /var/www/*.jsp", scope: system, score: 60, mitre: T1505.003, why: Puts code into a web server}
