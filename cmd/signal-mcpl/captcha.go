package main

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/signalcli"
)

func runCaptcha(ctx context.Context, args []string) error {
	scheme, solution, _ := strings.Cut(strings.TrimSpace(args[0]), "://")
	if !strings.EqualFold(scheme, "signalcaptcha") || solution == "" || strings.ContainsFunc(solution, unicode.IsSpace) {
		return usageError(`give the link that starts with signalcaptcha://, in one piece: solve the captcha at %s, `+
			`and copy the address of "Open Signal"`, signalcli.CaptchaPage)
	}
	return withLog(func(a *app.App) error {
		err := a.Core.Outbound.SubmitCaptcha(ctx, solution)
		if err == nil {
			fmt.Println("Signal accepted the captcha. Sends that failed can be made again.")
		}
		return err
	})
}
