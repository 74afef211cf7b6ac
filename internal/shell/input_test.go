package shell

import "testing"

func TestCommandsThatRunTheirInputAreKnown(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"sh", "bash -s -- a", "/bin/bash -x", "sh /dev/stdin", "env A=1 sudo -u app sh", "sudo -i", "su", "timeout 5 zsh",
			"sh -c 'cat | bash'", "sh -c 'cd /srv && psql'", "python3", "python3.13 -u -", "node", "perl", "nice ruby",
			"psql", "psql -h db -U app shop", "psql -f -", "mysql -psecret shop", "sqlite3 shop.db",
			"ssh host", "ssh -p 22 host", "ssh host sudo bash -s", "xargs rm", "xargs",
			"kubectl apply -f -", "kubectl -n shop apply --filename=-", "kubectl delete -f-", "crontab -",
		},
		false: {
			"git push", "cat", "sh deploy.sh", "sh -c 'echo hi'", "bash --version", "sudo systemctl restart shop",
			"sh -c 'pg_dump old | psql new'", "sh -c 'find . | xargs rm'", "sh -c 'psql < a.sql'", "sh -c 'curl x | sh'",
			"python3 a.py", "python3 -m http.server", "python3 -c pass", "python3 -V", "node --eval=1",
			"psql shop -c 'select 1'", "psql -Atc 'select 1'", "psql -f a.sql", "psql -l", "mysql -e 'select 1'", "sqlite3 shop.db .tables",
			"ssh host uptime", "ssh -N -L 1:db:1 host", "xargs -a list rm", "kubectl apply -f a.yaml", "kubectl logs -f pod", "crontab -l",
		},
	} {
		for _, line := range lines {
			if RunsInput(line) != want {
				t.Errorf("RunsInput(%q) is %t", line, !want)
			}
		}
	}
}
