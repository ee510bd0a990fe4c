package yarn

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

// hadoopVersion is the release whose API is answered.
const hadoopVersion = "3.4.1"

// InfoReply describes the server.
type InfoReply struct {
	ClusterInfo Info `json:"clusterInfo"`
} // @name YarnInfoReply

// Info describes the server.
type Info struct {
	// When the database was first used. Application ids hold it.
	ID                          int64  `json:"id"`
	StartedOn                   int64  `json:"startedOn"`
	State                       string `json:"state" example:"STARTED"`
	HAState                     string `json:"haState" example:"ACTIVE"`
	StateStoreName              string `json:"rmStateStoreName"`
	ZooKeeperConnectionState    string `json:"haZooKeeperConnectionState"`
	ResourceManagerVersion      string `json:"resourceManagerVersion"`
	ResourceManagerBuildVersion string `json:"resourceManagerBuildVersion"`
	// The release of Hadoop whose API this is.
	HadoopVersion      string `json:"hadoopVersion" example:"3.4.1"`
	HadoopBuildVersion string `json:"hadoopBuildVersion"`
	// Always "Unknown".
	ResourceManagerBuiltOn string `json:"resourceManagerVersionBuiltOn"`
	// Always "Unknown".
	HadoopBuiltOn string `json:"hadoopVersionBuiltOn"`
} // @name YarnInfo

// @ID			yarnProbe
// @Summary		Find the active manager
// @Description	YARN's clients ask for its web page to learn which manager is active. This one leads to the dashboard.
// @Tags		yarn
// @Produce		html
// @x-root		true
// @Success		200	{string}	string	"The server takes calls."
// @Router		/cluster [get]
func (a *API) probe(c echo.Context) error {
	if err := a.engine.Ready(); err != nil {
		return err
	}
	return c.HTML(http.StatusOK, `<!doctype html><title>Bobbin</title><meta http-equiv="refresh" content="0; url=/"><a href="/">Dashboard</a>`)
}

// @ID			yarnCluster
// @Summary		Describe the server
// @Description	The same as `/ws/v1/cluster/info`.
// @Tags		yarn
// @Success		200	{object}	InfoReply	"The server."
// @Router		/ws/v1/cluster [get]
func (a *API) bareInfo(c echo.Context) error { return a.info(c) }

// @ID			yarnInfo
// @Summary		Describe the server
// @Description	Gives the cluster's id, the start time and the versions.
// @Tags		yarn
// @Success		200	{object}	InfoReply	"The server."
// @Router		/ws/v1/cluster/info [get]
func (a *API) info(c echo.Context) error {
	id, err := a.clusterID(contextOf(c))
	if err != nil {
		return err
	}
	const unknown = "Unknown"
	info := Info{
		ID: id, StartedOn: a.startedAt.UnixMilli(), State: "STARTED", HAState: "ACTIVE",
		StateStoreName: "Bobbin", ZooKeeperConnectionState: "Bobbin uses no ZooKeeper",
		ResourceManagerVersion: a.version, ResourceManagerBuildVersion: "Bobbin " + a.version, ResourceManagerBuiltOn: unknown,
		HadoopVersion: hadoopVersion, HadoopBuildVersion: unknown, HadoopBuiltOn: unknown,
	}
	return c.JSON(http.StatusOK, InfoReply{info})
}
