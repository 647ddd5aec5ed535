package flow

import (
	"context"
	"time"

	"github.com/cdckeep/cdckeep/internal/problem"
)

// A Resolver reaches state by its connection or its file, whether or not a flow names it.
type Resolver interface {
	// Resolve returns a flow that has standard backups only.
	Resolve(context.Context, Address) (*Flow, error)
	// Guarded returns a function that gives a flow of the config the guards of all else that names any of its files.
	// It looks at the config's files once, however many flows it is given.
	Guarded(context.Context) func(*Flow) (*Flow, error)
	// CheckAliases refuses two flows that reach one offset through a symlink. One would ignore the other's lock or log.
	CheckAliases(context.Context) error
	ListConnections() []ConnectionItem
	ListFolders() []FolderItem
	// ListFiles lists the subfolder that the address's AppData and Dir mean.
	ListFiles(context.Context, Address) ([]FileItem, error)
}

// A ConnectionItem is a connection with its offset, or with why it has none of its own. That is no fault if each of its flows has one.
type ConnectionItem struct {
	Name    string         `json:"name"`
	Offset  string         `json:"offset,omitempty"`
	Flows   []string       `json:"flows"` // that use it
	Problem *problem.Error `json:"problem,omitempty"`
}

// A FolderItem is the debezium_data of one app_data.
type FolderItem struct {
	AppData string `json:"app_data"`
	Path    string `json:"path"`
}

// A FileItem is a file or a subfolder in one.
type FileItem struct {
	Name     string    `json:"name"`
	Folder   bool      `json:"folder"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Offset   bool      `json:"offset"`         // its name is one that Resolve takes
	Flow     string    `json:"flow,omitempty"` // whose offset it is
	Missing  bool      `json:"missing"`        // an offset that is not there, but that the config or a log of changes names
}

// A ListedConnector is a connector of a Kafka Connect cluster, with some of its settings.
type ListedConnector struct {
	Name     string
	Settings map[string]string
}

// An Address names a target in one of three ways: by Flow, by Connection, or by File.
type Address struct {
	Flow       string `json:"flow,omitempty"`
	Connection string `json:"connection,omitempty"`
	File       string `json:"file,omitempty"`     // a bare name, under an app_data's debezium_data
	Dir        string `json:"dir,omitempty"`      // the subfolder of File
	AppData    string `json:"app_data,omitempty"` // which of the config's, where there are several
}

// Args returns the arguments by which a command names the flow.
func (f *Flow) Args() []string {
	var args []string
	for _, flag := range [][]string{
		{"--connection", f.Address.Connection}, {"--file", f.Address.File}, {"--dir", f.Address.Dir}, {"--app-data", f.Address.AppData},
	} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	if args == nil {
		return []string{f.Name}
	}
	return args
}

// Command returns a command line about the flow that can be pasted into a shell.
func (f *Flow) Command(verb string, more ...string) string {
	return problem.Command(append(append([]string{verb}, f.Args()...), more...)...)
}
