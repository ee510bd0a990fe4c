package yarn

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"example.com/bobbin/openapi"
	"example.com/bobbin/scheduler/model"
)

// Error is YARN's form of a refusal.
type Error struct {
	RemoteException RemoteException `json:"RemoteException"`
} // @name YarnError

// RemoteException names the Java exception that YARN would have thrown.
type RemoteException struct {
	Exception     string `json:"exception" example:"NotFoundException"`
	Message       string `json:"message"`
	JavaClassName string `json:"javaClassName" example:"org.apache.hadoop.yarn.webapp.NotFoundException"`
} // @name YarnRemoteException

var javaClasses = map[int]string{
	http.StatusBadRequest:   "org.apache.hadoop.yarn.webapp.BadRequestException",
	http.StatusUnauthorized: "org.apache.hadoop.security.authorize.AuthorizationException",
	http.StatusForbidden:    "org.apache.hadoop.yarn.webapp.ForbiddenException",
	http.StatusNotFound:     "org.apache.hadoop.yarn.webapp.NotFoundException",
}

// Refuse answers with one of Bobbin's problems in YARN's form, which has 400 for all bad arguments.
func Refuse(c echo.Context, problem *openapi.Problem) {
	status := problem.Status
	switch status {
	case http.StatusUnprocessableEntity, http.StatusConflict:
		status = http.StatusBadRequest
	case http.StatusForbidden:
		// YARN refuses a change to an app in plain text.
		if c.Request().Method == http.MethodPut {
			_ = c.String(status, problem.Detail)
			return
		}
	}
	class := javaClasses[status]
	if class == "" {
		class = "org.apache.hadoop.yarn.exceptions.YarnException"
	}
	_ = c.JSON(status, Error{RemoteException{class[strings.LastIndexByte(class, '.')+1:], problem.Detail, class}})
}

func badRequest(format string, args ...any) error {
	return model.Errorf(model.Invalid, "invalid", format, args...)
}
