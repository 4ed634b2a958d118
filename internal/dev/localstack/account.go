package localstack

import (
	"fmt"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

// lookUpUnprivilegedAccount returns the account "nobody" if this process is root, and otherwise nil.
func lookUpUnprivilegedAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find an account to use in place of root: %w", err)
	}
	// macOS gives nobody the id -2, so these are parsed as signed.
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	if uidErr != nil || gidErr != nil {
		return nil, fmt.Errorf("the account nobody has the unusable ids %s:%s", nobody.Uid, nobody.Gid)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// grantAccess changes the owner of path to the unprivileged account, and returns the path that the command must use. Call
// closeFiles once the command has started.
//
// path may be under root's private home. On Linux an inherited descriptor gives access to it without changing the permissions
// of its parent directories.
func (c *Command) grantAccess(path string) (string, error) {
	account, err := lookUpUnprivilegedAccount()
	if account == nil {
		return path, err
	}
	if err := os.Chown(path, int(account.Uid), int(account.Gid)); err != nil {
		return "", err
	}
	if runtime.GOOS != "linux" {
		return path, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	const firstExtraDescriptor = 3
	descriptor := firstExtraDescriptor + len(c.files)
	c.files = append(c.files, f)
	return fmt.Sprintf("/proc/self/fd/%d", descriptor), nil
}

func (c *Command) closeFiles() {
	for _, f := range c.files {
		_ = f.Close()
	}
}
