package agent

import (
	"errors"
	"fmt"
	"os/user"
	"strconv"

	"example.com/bobbin/cmd/internal/agent/keeper"
)

// account is a user of this machine.
type account struct {
	keeper.Account
	name, home string
}

// lookUpAccount finds the user that a container runs as, and refuses root under any name.
func lookUpAccount(name string) (*account, error) {
	found, err := user.Lookup(name)
	if _, unknown := errors.AsType[user.UnknownUserError](err); unknown {
		return nil, fmt.Errorf("this node runs containers as their submitters, and has no user %q", name)
	}
	if err != nil {
		return nil, err
	}
	groups, err := found.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("cannot list the groups of user %q: %w", name, err)
	}
	var numbers []uint32
	for _, id := range append([]string{found.Uid, found.Gid}, groups...) {
		number, err := strconv.ParseUint(id, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("user %q has the unusable id %q", name, id)
		}
		numbers = append(numbers, uint32(number))
	}
	if numbers[0] == 0 {
		return nil, fmt.Errorf("this node runs containers as their submitters, and refuses user %q, who is root", name)
	}
	return &account{keeper.Account{UID: numbers[0], GID: numbers[1], Groups: numbers[2:]}, found.Username, found.HomeDir}, nil
}
